// The one drawing of a decision tree: an indented outline, which fits a phone at any size.

const colourChip = (rgb) => tag("span", { class: "xw-swatch", style: `background:rgb(${rgb})` });

/**
 * Draw a tree. A split is {question, yes, no} and a leaf is {action}. Either may have a `remark`.
 * A split about a colour has its RGB `swatch`.
 * A split that is `folded` hides its subtrees until it is clicked.
 *
 * Returns the element, and `light(leaf)`, which marks the path to a leaf and returns its nodes.
 * Leaves are numbered from the top, yes before no, as `core.tree.reach` numbers them.
 */
function drawTree(root, label) {
  const pathsToLeaves = [];

  function drawBox(node) {
    const remark = node.remark ? [" ", tag("small", {}, node.remark)] : [];
    const chip = node.swatch ? [colourChip(node.swatch)] : [];
    if (node.yes) return tag("div", { class: "xw-ask" }, ...chip, node.question, ...remark);
    return tag("div", { class: "xw-do" }, tag("b", {}, node.action), ...remark);
  }

  function drawNode(node, answer, ancestors) {
    const box = drawBox(node);
    const path = [...ancestors, { node, box }];
    const line = tag(node.folded ? "summary" : "div", { class: "xw-answer" }, box);
    if (answer) line.prepend(tag("i", {}, answer));

    const parts = [line];
    if (node.yes) parts.push(drawNode(node.yes, "yes", path), drawNode(node.no, "no", path));
    else pathsToLeaves.push(path);

    const attributes = answer ? { class: "xw-branch" } : {};
    if (node.folded) return tag("div", attributes, tag("details", {}, ...parts));
    return tag("div", attributes, ...parts);
  }

  const element = tag(
    "div",
    { class: "xw-tree", tabindex: 0, role: "group", "aria-label": label },
    drawNode(root, "", []),
  );

  function light(leaf) {
    for (const box of element.querySelectorAll(".xw-lit")) box.classList.remove("xw-lit");
    for (const { box } of pathsToLeaves[leaf]) box.classList.add("xw-lit");
    return pathsToLeaves[leaf].map(({ node }) => node);
  }

  return { element, light };
}
