// The content security policy allows no inline handlers, so buttons say what they do in attributes.
document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-print]")) window.print();
  target.closest("[data-select]")?.select();
});

// Or the theme would write a chosen file's name into the nearest text box, such as a title.
document.addEventListener(
  "change",
  (event) => event.target.type === "file" && event.stopPropagation(),
  { capture: true },
);

// A page that answered a form becomes an ordinary one, so Back and Reload neither fail nor resend.
history.replaceState(history.state, "", location.href);

// The server acts once anyway, but a second click would throw away its first reply, such as a key.
const DOUBLE_CLICK_MS = 2000;
const sentAt = new WeakMap();
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (event.timeStamp - sentAt.get(event.target) < DOUBLE_CLICK_MS) event.preventDefault();
  else sentAt.set(event.target, event.timeStamp);
});

// A file that is far too large would be turned away before any page could say why.
document.addEventListener("input", ({ target }) => {
  if (!target.dataset.tooLarge) return;
  const isTooLarge = target.files[0]?.size > Number(target.dataset.maxBytes);
  target.setCustomValidity(isTooLarge ? target.dataset.tooLarge : "");
  target.reportValidity();
});

// Customers are found as their id is typed.
const PAUSE_MS = 150;
let typing;
document.addEventListener("input", ({ target }) => {
  if (!target.dataset.customers) return;
  clearTimeout(typing);
  typing = setTimeout(offerCustomers, PAUSE_MS, target);
});

async function offerCustomers(input) {
  const q = input.value;
  const ids = await fetch(`${input.dataset.customers}?${new URLSearchParams({ q })}`)
    .then((reply) => reply.json())
    .catch(() => []);
  if (input.value !== q) return;
  if (!input.list) {
    input.after(Object.assign(document.createElement("datalist"), { id: `${input.id}-found` }));
    input.setAttribute("list", `${input.id}-found`);
  }
  input.list.replaceChildren(...ids.map((id) => new Option("", id)));
}
