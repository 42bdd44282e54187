// Away from a session's own page, a citation such as #3 leads there.
import "./evidence.js";

document.addEventListener("click", ({ target }) => {
  const link = target.closest('[data-links-to] a[href^="#"]');
  if (link) link.href = link.closest("[data-links-to]").dataset.linksTo + link.hash;
});
