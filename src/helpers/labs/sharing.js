// How a lab's state leaves it: in a link, in the browser's storage, and to and from its cell.

/** The link to a state, and the state in the page's own address. Neither ever runs code. */
function labLinks(name) {
  const prefix = `#lab-${name}=`;
  return {
    make: (state) =>
      location.href.split("#")[0] + prefix + encodeURIComponent(JSON.stringify(state)),
    isGiven: () => location.hash.startsWith(prefix),
    /** It is taken out of the address, so that Back returns to later changes and not to it. */
    take() {
      const text = location.hash.slice(prefix.length);
      history.replaceState(history.state, "", location.href.split("#")[0]);
      return JSON.parse(decodeURIComponent(text));
    },
  };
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
