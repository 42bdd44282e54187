// Shows the view that holds whatever the address points to: a tab, a message or an objection.
export function showView(fallback) {
  const target = document.getElementById(location.hash.slice(1));
  const pointedAt = target?.closest(".view");
  const shown = pointedAt?.children.length ? pointedAt : (fallback ?? document.querySelector(".view:not([hidden])"));
  const switched = shown.hidden;
  for (const view of document.querySelectorAll(".view")) view.hidden = view !== shown;
  for (const tab of document.querySelectorAll(".tabs a")) tab.ariaCurrent = tab.hash === `#${shown.id}` ? "page" : null;
  if (target?.id === "brief") target.open = true;
  if (!switched) return;
  if (shown === pointedAt && target !== shown) target.scrollIntoView();
  else scrollTo(0, 0);
}
