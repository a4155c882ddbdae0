// The content security policy allows no inline handlers, so buttons say what they do in attributes.
document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-print]")) window.print();
  target.closest("[data-select]")?.select();
});
