import { call } from "./api.js";
import { button, dialog, field, fill, h, table } from "./dom.js";
import { accountFields, newPassword } from "./login.js";

export async function accountPage(context) {
  const { main, me, signal } = context;
  const [tokens, users] = await Promise.all([call("GET", "/tokens"), me.admin && call("GET", "/users")]);
  if (signal.aborted) return;
  const ask = (...question) => async () => (await dialog(...question)) && accountPage(context);
  const user = (name) => `/users/${encodeURIComponent(name)}`;
  const logOut = () => call("POST", "/logout").then(() => location.reload());
  const makeToken = async (label) => {
    const { token } = await call("POST", "/tokens", label);
    dialog("Copy the token now", [h("p", {}, "It is not shown again."), h("code", {}, token)]);
  };
  fill(main, h("section.sheet", {},
    h("div.bar", {}, h("h1", {}, `${me.full_name} (${me.role})`),
      button("Change password", ask("Change password", [field("Current password", "current", { type: "password" }), newPassword("New password")],
        "Change", (change) => call("PUT", "/me/password", change))),
      button("Log out", logOut)),
    h("div.bar", {}, h("h2", {}, "API tokens"), button("New token", ask("New token", field("What it is for", "label"), "Make", makeToken))),
    tokens.length > 0 && h("section.card", {}, table(["Token", ""], tokens.map((token) =>
      [token.label, button("Revoke", ask(`Revoke ${token.label}?`, [], "Revoke", () => call("DELETE", `/tokens/${token.id}`)))]))),
    users && [
      h("div.bar", {}, h("h2", {}, "Accounts"), button("Add account", ask("Add account",
        [accountFields("editor", me.organisation), h("label", {}, h("input", { type: "checkbox", name: "admin" }), " Manages accounts")],
        "Add", (added) => call("POST", "/users", { ...added, admin: Boolean(added.admin) })))),
      h("section.card", {}, table(["Name", "Full name", "Role", ""], users.map((one) => [
        one.name, one.full_name, one.role + (one.admin ? ", admin" : ""),
        one.name !== me.name && h("div.buttons", {},
          button("Set password", ask(`Password of ${one.name}`, newPassword("New password"), "Set", (reset) => call("PUT", `${user(one.name)}/password`, reset))),
          button("Remove", ask(`Remove ${one.name}?`, [], "Remove", () => call("DELETE", user(one.name))))),
      ]))),
    ]));
}
