"""The paper's last step: asking a language model to shorten the statements."""

from xaibook.core.errors import InputError

REQUEST = (
    "These statements describe a model's results. "
    "Merge them into one sentence that keeps every condition and adds nothing."
)
_MAX_NEW_TOKENS = 120


def reword(statements: str, model: str) -> str:
    """What a Hugging Face model, by name or folder, makes of them. Never show it unchecked."""
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        config = transformers.AutoConfig.from_pretrained(model, trust_remote_code=False)
        tokenizer = transformers.AutoTokenizer.from_pretrained(model, trust_remote_code=False)
        family = "Seq2SeqLM" if config.is_encoder_decoder else "CausalLM"
        network = getattr(transformers, f"AutoModelFor{family}").from_pretrained(
            model, use_safetensors=True, trust_remote_code=False, dtype=torch.float32
        )
    except (OSError, ValueError) as error:
        raise InputError(
            f"Could not load the language model {model}: {str(error).splitlines()[0]} Give the "
            "name or folder of a Hugging Face text model with safetensors weights."
        ) from error
    prompt = f"{REQUEST}\n\n{statements}"
    if tokenizer.chat_template:
        inputs = tokenizer.apply_chat_template(
            [{"role": "user", "content": prompt}], add_generation_prompt=True, return_tensors="pt"
        )
    else:
        inputs = tokenizer(prompt, return_tensors="pt")
    [answer] = network.generate(**inputs, max_new_tokens=_MAX_NEW_TOKENS, do_sample=False)
    start = 0 if config.is_encoder_decoder else inputs["input_ids"].shape[1]
    return str(tokenizer.decode(answer[start:], skip_special_tokens=True))
