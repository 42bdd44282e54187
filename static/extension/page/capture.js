function findThread() {
  for (const site of SITES) {
    const thread = site.read(), parents = new Set(thread?.comments.map(({ parent }) => parent));
    // One that was deleted or flagged still joins its replies to their ancestors.
    const comments = thread?.comments.filter(({ id, text }) => id && (text || parents.has(id))).map((each) => ({
      ...each,
      text: each.text || "[not shown]",
    }));
    if (comments?.length) return { ...thread, site, comments };
  }
  return null;
}

// The page's thread and its selection, each as the server takes it, or null.
// deno-lint-ignore no-unused-vars -- the popup calls it in the page
function capture() {
  const clean = (text, most) => (text ?? "").replaceAll("\0", "").slice(0, most).toWellFormed();
  const shaped = ({ url, title, comments }) => ({
    url,
    title: clean(title || document.title, 300),
    // Past the server's limit even in emoji, so that it still says the comment was shortened.
    comments: comments.map(({ id, parent, author, text, url }) => ({
      id: clean(id, 200),
      parent: clean(parent, 200),
      author: clean(author, 200),
      text: clean(text, 20_002),
      url,
    })),
  });
  const found = findThread(), selected = getSelection().toString().trim(), url = found?.url ?? addressWithoutPlace();
  return {
    url,
    site: found?.site.name,
    thread: found && shaped(found),
    selection: selected
      ? shaped({ url, title: found?.title, comments: [{ id: `selection-${digestOf(selected)}`, text: selected }] })
      : null,
  };
}
