// Elements are built only here, and strings only ever become text nodes.

export function h(tag, properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(properties)) {
    if (key.includes("-") || key === "role") element.setAttribute(key, value);
    else element[key] = value;
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

// Redraw a part of the page, and keep the keyboard where it was.
export function refill(element, ...children) {
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  fill(element, children);
  if (key) element.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus();
}

export const button = (label, onclick, style = "", more = {}) =>
  h(`button${style}`, { type: "button", onclick, ...more }, label);

export const field = (label, name, more = {}) =>
  h("label.field", {}, label, h("input", { name, required: true, ...more }));

export const badge = (kind, text = kind.replace("_", " ")) => h(`span.badge.${kind}`, {}, text);
export const percent = (share) => `${Math.round(100 * share)}%`;

export const when = (time) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export function meter(share) {
  const level = h("span");
  level.style.width = percent(share);
  return h("span.meter", {}, level);
}

export const table = (headers, rows) =>
  h("table", {},
    h("thead", {}, h("tr", {}, headers.map((header) => h("th", {}, header)))),
    h("tbody", {}, rows.map((cells) => h("tr", {}, cells.map((cell) => h("td", {}, cell))))));

export function toast(text, kind = "error") {
  const note = h(`p.toast.${kind}`, { onclick: () => note.remove() }, text);
  document.getElementById("toasts").append(note);
  setTimeout(() => note.remove(), kind === "error" ? 12000 : 4000);
}

// A form whose errors are shown in it, so that nothing typed is lost.
export function form(fields, label, submit, ...buttons) {
  const fault = h("p.fault", { role: "alert" });
  const go = h("button.primary", {}, label);
  const onsubmit = async (event) => {
    event.preventDefault();
    go.disabled = true;
    try {
      await submit(Object.fromEntries(new FormData(event.target)));
      fault.textContent = "";
    } catch (error) {
      fault.textContent = error.message;
    }
    go.disabled = false;
  };
  return h("form", { onsubmit }, fields, fault, h("div.buttons", {}, go, buttons));
}

// Resolves with true once `submit` has succeeded, and with false if it is closed before.
export function dialog(title, content, label, submit) {
  return new Promise((resolve) => {
    const close = button(submit ? "Cancel" : "Close", () => box.close());
    const done = async (values) => {
      await submit(values);
      box.close("done");
    };
    const box = h("dialog", { "aria-label": title }, h("h2", {}, title),
      submit ? form(content, label, done, close) : [content, h("div.buttons", {}, close)]);
    box.onclose = () => {
      box.remove();
      resolve(box.returnValue === "done");
    };
    document.body.append(box);
    box.showModal();
    box.querySelector("input, textarea, .buttons button").focus();
  });
}

export const isTyping = () =>
  document.querySelector("dialog") || document.activeElement.matches("input, textarea, select");
