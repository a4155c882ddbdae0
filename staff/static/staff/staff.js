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
