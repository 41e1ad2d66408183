// How a lab's state leaves it: in a link, in the browser's storage, and to and from its cell.

const linkPrefix = (state) => `#lab-${state.data.name}=`;
const pageAddress = () => location.href.split("#")[0];

function showLink(state, notice) {
  const shared = { controls: state.controls, code: state.code || undefined };
  const link = pageAddress() + linkPrefix(state) + encodeURIComponent(JSON.stringify(shared));
  const field = tag("input", { readonly: "", value: link, "aria-label": "The link" });
  const said = tag("span", {}, "Copy this link to come back to this state. ");
  notice.replaceChildren(said, field);
  field.select();
  const copied = () => (said.textContent = "Copied. The link restores this state. ");
  navigator.clipboard?.writeText(link).then(copied, () => {});
}

/** Restore the state in the page's address, if it has one. Code in it is only offered to the cell. */
function followLink(state, notice) {
  if (!location.hash.startsWith(linkPrefix(state))) return false;
  const text = location.hash.slice(linkPrefix(state).length);
  // Back should return to the reader's later changes, and not to the link.
  history.replaceState(history.state, "", pageAddress());
  try {
    const { controls, code } = JSON.parse(decodeURIComponent(text));
    state.restore(controls);
    if (code && typeof code === "string") {
      labChannel(state.data.name).offer(code);
      notice.textContent =
        "The link also carries code. It waits in the cell below, and has not run.";
    }
  } catch {
    state.restore({});
    notice.textContent = "That link is damaged, so the lab has opened as usual.";
  }
  notice.closest("[data-lab]").scrollIntoView();
  return true;
}

/** Open as a link says, or else as the reader left the lab in this tab, and remember each change. */
function resume(model, state, notice) {
  const stored = storedValue("sessionStorage", state.data.name);
  const earlier = stored.read();
  model.on("change:controls", () => stored.write(state.controls));
  addEventListener("hashchange", () => followLink(state, notice));
  if (followLink(state, notice) || !earlier || state.matches(earlier)) return;
  try {
    state.restore(earlier);
  } catch {
    state.restore({}); // The drawing refused it, so another edition of the book stored it.
  }
}

/** Joins a lab to the cell that feeds it, whichever of the two is drawn first. */
function labChannel(name) {
  const channels = (globalThis.xaibookChannels ??= {});
  const channel = (channels[name] ??= new EventTarget());
  const send = (kind, detail) => channel.dispatchEvent(new CustomEvent(kind, { detail }));
  function listen(kind, listener) {
    const handle = (event) => listener(event.detail);
    channel.addEventListener(kind, handle);
    return () => channel.removeEventListener(kind, handle);
  }
  return {
    /** From the cell: code that the reader has run. */
    sendCode: (code) => send("code", code),
    onCode: (listener) => listen("code", listener),
    /** From the lab: what it says, and the code that it says it of. */
    sendSentence: (sentence, code) => send("sentence", { sentence, code }),
    onSentence: (listener) => listen("sentence", listener),
    /** From a link: code for the reader to look at. */
    offer(code) {
      channel.offered = code;
      send("offer", code);
    },
    onOffer(listener) {
      if (channel.offered) listener(channel.offered);
      return listen("offer", listener);
    },
  };
}

/** A value in "localStorage" or "sessionStorage". Where a browser forbids those, nothing is kept. */
function storedValue(kind, name, scope = location.pathname) {
  const key = `xaibook:${scope}:${name}`;
  return {
    read() {
      try {
        return JSON.parse(globalThis[kind].getItem(key));
      } catch {
        return null;
      }
    },
    write(value) {
      try {
        globalThis[kind].setItem(key, JSON.stringify(value));
      } catch {
        // The page works without it.
      }
    },
  };
}
