import numpy as np
import onnx
import pytest

from xaibook import InputError
from xaibook.core.onnx import reading
from xaibook.trees.policy import Policy

# Small enough to follow by hand. The deviation has a dense layer of its own, as in SAC.
HYBRID = """
<ir_version: 8, opset_import: ["": 9]>
policy (float[N, 2] obs_0, float[N, 5] action_masks, float[N, 1, 0] recurrent_in)
    => (int64[N, 2] discrete_actions, float[N, 1] continuous_actions, float[1] dangling)
<
    float[2, 3] move = {1, 0, 1, 0, 1, 1}, float[3] move_bias = {0, 0, 10},
    float[2, 2] jump = {1, -1, 0, 0}, float[2, 1] mean = {2, 2}, float[2, 1] spread = {1, 1}
>
{
    hidden = Relu(obs_0)
    jumps = MatMul(hidden, jump)
    moves = Gemm(hidden, move, move_bias)
    move_mask, jump_mask = Split <axis = 1, split = [3, 2]> (action_masks)
    masked_moves = Mul(moves, move_mask)
    masked_jumps = Mul(jumps, jump_mask)
    moved = Multinomial <dtype = 7> (masked_moves)
    jumped = Multinomial <dtype = 7> (masked_jumps)
    discrete_actions = Concat <axis = 1> (moved, jumped)
    log_sigma = MatMul(hidden, spread)
    sigma = Exp(log_sigma)
    mu = MatMul(hidden, mean)
    noise = RandomNormalLike(mu)
    scaled = Mul(sigma, noise)
    sample = Add(scaled, mu)
    continuous_actions = Clip <min = -3.0, max = 3.0> (sample)
}
"""


@pytest.fixture
def saved(tmp_path):
    def save(old="", new=""):
        assert old in HYBRID
        onnx.save(onnx.parser.parse_model(HYBRID.replace(old, new)), tmp_path / "policy.onnx")
        return tmp_path / "policy.onnx"

    return save


def test_heads_come_in_the_order_of_the_actions_unmasked_and_unclipped(saved):
    policy = Policy(saved())
    assert policy.inputs == {"obs_0": (2,)}
    assert policy.output_sizes == {"branch_0": 3, "branch_1": 2, "continuous_mean": 1}
    inputs = {"obs_0": np.array([[1, 2], [-1, 3]])}
    moves, jumps, mean = (output.tolist() for output in policy.outputs(inputs))
    assert (moves, jumps, mean) == ([[1, 2, 13], [0, 3, 13]], [[1, -1], [0, 0]], [[6], [6]])
    assert [output.tolist() for output in policy.logits(inputs)] == [moves, jumps]


@pytest.mark.parametrize("count", [0, 1, 300])
@pytest.mark.parametrize("hidden", ["Relu(obs_0)", "Flatten <axis = 0> (obs_0)"])
def test_any_batch_runs_even_if_the_file_takes_only_one_row(saved, hidden, count):
    seen = np.arange(2.0 * count).reshape(count, 2)
    mean = Policy(saved("Relu(obs_0)", hidden)).outputs({"obs_0": seen})[-1]
    np.testing.assert_array_equal(mean, 2 * seen.sum(axis=1, keepdims=True))


@pytest.mark.parametrize(
    ("inputs", "message"),
    [({}, "needs an input obs_0"), ({"obs_0": np.zeros(2)}, r"shape \(batch, 2\), not \(2,\)")],
)
def test_wrong_inputs_are_named(saved, inputs, message):
    with pytest.raises(InputError, match=message):
        Policy(saved()).logits(inputs)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("_actions", "_scores", "not an ML-Agents policy.*discrete_scores"),
        ("Relu", "Wobble", "unsupported operator Wobble"),
        ("Relu", "com.example.Relu", "unsupported operator com.example.Relu"),
        ("MatMul(hidden, jump)", "Wobble(obs_0, jump)", "operator Wobble after its last dense"),
        ("Clip <min = -3.0, max = 3.0>", "Erf", "operator Erf after its last dense"),
        ("[N, 5] action_masks", "[N, 6] action_masks", "declares 6 discrete actions.*give 5"),
        ("Exp(log_sigma)", "Neg(log_sigma)", "continuous actions from 2 dense layers"),
        ("float[N, 2] obs_0", "float[N, W] obs_0", "obs_0 must be float32.*fixed sizes"),
        ("float[N, 2] obs_0", "float16[N, 2] obs_0", "obs_0 must be float32"),
        ("float[N, 2] obs_0", "float[N, 3] obs_0", "damaged"),
        ("Relu(obs_0)", "Add(obs_0, jumps)", "damaged"),
        ("float[N, 2] obs_0", "float[N, 99999, 99999, 2] obs_0", "The limit is 67,108,864"),
    ],
)
def test_a_graph_that_cannot_be_trusted_is_refused(saved, old, new, message):
    with pytest.raises(InputError, match=f"policy.onnx.*{message}"):
        Policy(saved(old, new))


@pytest.mark.slow
def test_a_file_cut_short_anywhere_is_refused(saved):
    path = saved()
    whole = path.read_bytes()
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match="not an ONNX file"):
            Policy(path)


@pytest.mark.slow
def test_a_damaged_byte_never_gives_a_traceback(saved):
    path, refused = saved(), 0
    whole = path.read_bytes()
    for place in range(len(whole)):
        path.write_bytes(whole[:place] + b"\xff" + whole[place + 1 :])
        try:
            Policy(path)
        except InputError:
            refused += 1
    assert refused > len(whole) / 2


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_NODES"])
def test_a_file_past_a_limit_is_refused(saved, monkeypatch, limit):
    monkeypatch.setattr(reading, limit, 10)
    with pytest.raises(InputError, match="The limit is"):
        Policy(saved())


def test_weights_in_another_file_are_read_only_from_the_same_folder(saved, tmp_path):
    model, path = onnx.load(saved()), tmp_path / "inner" / "policy.onnx"
    for tensor in model.graph.initializer:  # Only raw weights are moved out.
        array = onnx.numpy_helper.to_array(tensor)
        tensor.CopyFrom(onnx.numpy_helper.from_array(array, tensor.name))
    path.parent.mkdir()
    onnx.save(model, path, save_as_external_data=True, location="weights", size_threshold=0)
    assert Policy(path).outputs({"obs_0": np.ones((1, 2))})[-1] == 4

    path.with_name("weights").rename(tmp_path / "outs")
    with pytest.raises(InputError, match="weights, which is missing"):
        Policy(path)
    path.write_bytes(path.read_bytes().replace(b"weights", b"../outs"))
    with pytest.raises(InputError, match="outside its own folder"):
        Policy(path)
