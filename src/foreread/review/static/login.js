import { call } from "./api.js";
import { dialog, field, fill, form, h } from "./dom.js";

let asking = null;

export function logIn() {
  asking ??= (async () => {
    const fields = () => [
      field("Name", "name", { autocomplete: "username" }),
      field("Password", "password", { type: "password", autocomplete: "current-password" }),
      h("small", {}, "The first account is made from the link that foreread prints when it starts."),
    ];
    document.body.classList.add("locked");
    while (!(await dialog("Log in", fields(), "Log in", (login) => call("POST", "/login", login))));
    document.body.classList.remove("locked");
    asking = null;
  })();
  return asking;
}

export const newPassword = (label) =>
  field(`${label} (10 characters or more)`, "password",
    { type: "password", minLength: 10, autocomplete: "new-password" });

export const accountFields = (role, organisation = "") => [
  field("Name to log in with", "name", { autocomplete: "username", pattern: "[A-Za-z0-9][A-Za-z0-9._@\\-]*" }),
  field("Full name, as on signed reports", "full_name"),
  field("Organisation", "organisation", { value: organisation }),
  newPassword("Password"),
  h("label.field", {}, "Role", h("select", { name: "role" },
    Object.entries({ signer: "Signer: edits and signs", editor: "Editor: uploads and edits", viewer: "Viewer: only looks" })
      .map(([value, text]) => h("option", { value, selected: value === role }, text)))),
];

export function setupPage(main, invitation) {
  const submit = async (user) => {
    await call("POST", "/setup", { invitation, user });
    location.replace("#/");
  };
  fill(main, h("section.card.narrow", {},
    h("h1", {}, "Make the first account"),
    h("p.quiet", {}, "It is the admin, and can add the others."),
    form(accountFields("signer"), "Make account", submit)));
}
