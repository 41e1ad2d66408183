/** Text as nodes, with whatever is between backticks as code. */
const withCode = (text) =>
  text.split("`").map((part, place) => (place % 2 ? tag("code", {}, part) : part));
