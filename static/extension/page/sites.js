// deno-lint-ignore-file no-var -- this file is put into the page at each use, and a const cannot be declared twice

// One reader for each kind of site, tried in this order. A site is known by its markup, since Discourse and GitHub run
// on any host. `read` gives the thread's address and its comments, or nothing. `replyBox`, where a site has a box for
// each comment, gives the part of the page that holds the right one, or advice.
var all = (selector, root = document) => [...root.querySelectorAll(selector)];
var one = (selector, root = document) => root.querySelector(selector);
var pageAddress = (path) => webAddress(location.pathname.match(path)?.[0]) ?? webAddress(location.pathname);
// Inside a comment, and not inside one of its replies.
var own = (comment, selector, kind) => all(selector, comment).find((each) => each.closest(kind) === comment);
var PRESS_REPLY = "Press Reply under that comment on the page, and then try again.";

// deno-lint-ignore no-unused-vars -- capture.js uses it
var SITES = [
  {
    name: "Hacker News",
    read() {
      const top = one(".fatitem .athing");
      if (!top) return null;
      const comment = (row, id, parent) => ({
        id,
        parent,
        author: lineOf(one(".hnuser", row)),
        text: textOf(one(".commtext, .toptext", row), ".reply"),
        url: webAddress(`item?id=${id}`),
      });
      const first = comment(top.closest(".fatitem"), top.id || one("input[name=parent]")?.value, "");
      const headline = one(".titleline > a", top), story = one(".onstory a", top);
      first.text = `${textOf(headline)}\n\n${first.text}`.trim();
      const above = [first.id];
      const replies = all("tr.athing.comtr").map((row) => {
        const depth = Number(one("td.ind", row)?.getAttribute("indent") ?? 0);
        above.splice(depth + 1, Infinity, row.id);
        return comment(row, row.id, above[depth] ?? "");
      });
      // A comment's own page, and the page for replying to it, belong to its story's thread.
      const url = story ? webAddress(story.getAttribute("href")) : first.url;
      return { url, title: lineOf(headline ?? story), comments: [first, ...replies] };
    },
    replyBox(id) {
      const form = one("input[name=parent]")?.form;
      if (form?.elements.parent.value === id) return { within: form };
      return {
        problem:
          "On Hacker News, a reply is written on the comment's own page. Open it, and click the extension there.",
        open: webAddress(`item?id=${encodeURIComponent(id)}`),
      };
    },
  },
  {
    name: "Reddit",
    read() {
      const post = one("shreddit-post");
      if (!post || !location.pathname.includes("/comments/")) return null;
      const title = post.getAttribute("post-title") ?? "";
      const of = (element, id, parent, text) => ({
        id,
        parent,
        text,
        author: element.getAttribute("author"),
        url: webAddress(element.getAttribute("permalink")),
      });
      const replies = all("shreddit-comment").map((each) => {
        const parent = each.getAttribute("parentid") ??
          each.parentElement.closest("shreddit-comment")?.getAttribute("thingid");
        return of(
          each,
          each.getAttribute("thingid"),
          parent ?? post.id,
          textOf(own(each, "[slot=comment]", "shreddit-comment")),
        );
      });
      const first = of(post, post.id, "", `${title}\n\n${textOf(one("[slot=text-body]", post))}`.trim());
      return { url: pageAddress(/^.*?\/comments\/\w+/), title, comments: [first, ...replies] };
    },
    replyBox: (id) =>
      boxUnder(
        id === one("shreddit-post").id,
        one(`shreddit-comment[thingid="${CSS.escape(id)}"]`),
        "shreddit-comment",
      ),
  },
  {
    name: "Reddit",
    read() {
      const post = one("#siteTable .thing.link");
      if (!post || !one(".commentarea")) return null;
      const of = (thing, parent) => ({
        id: thing.dataset.fullname,
        parent,
        author: thing.dataset.author,
        text: textOf(own(thing, ".usertext-body", ".thing")),
        url: webAddress(thing.dataset.permalink),
      });
      const title = lineOf(one("a.title", post)), first = of(post, "");
      first.text = `${title}\n\n${first.text}`.trim();
      const replies = all(".commentarea .thing.comment").map((each) =>
        of(each, each.parentElement.closest(".thing")?.dataset.fullname ?? first.id)
      );
      return { url: pageAddress(/^.*?\/comments\/\w+/), title, comments: [first, ...replies] };
    },
    replyBox: (id) =>
      boxUnder(
        id === one("#siteTable .thing.link").dataset.fullname,
        one(`.thing[data-fullname="${CSS.escape(id)}"]`),
        ".thing",
      ),
  },
  {
    name: "Discourse",
    read() {
      const posts = all("article[id^=post_]:has(.cooked)");
      if (!posts.length) return null;
      const url = pageAddress(/^.*?\/t\/[^/]+\/\d+/);
      const comments = posts.map((post) => {
        // The page does not say which post one answers, unless it quotes it.
        const id = post.id.replace("post_", ""), quoted = one(".cooked aside.quote[data-post]", post)?.dataset;
        const parent = quoted && url.endsWith(`/${quoted.topic}`) ? quoted.post : id === "1" ? "" : "1";
        const author = one(".names [data-user-card]", post)?.dataset.userCard;
        const body = all(".cooked", post).find((each) => !each.closest(".embedded-posts"));
        return { id, parent, author, text: textOf(body, ".quote-controls, .lightbox .meta"), url: `${url}/${id}` };
      });
      return { url, title: lineOf(one(".fancy-title")), comments };
    },
  },
  {
    name: "GitHub",
    read() {
      const KIND =
        "[data-testid=issue-body], [data-testid^=comment-viewer-outer-box], .timeline-comment-group, .review-comment";
      const boxes = all(KIND).filter((box) => own(box, ".markdown-body", KIND));
      if (!boxes.length) return null;
      const url = pageAddress(/^.*?\/(issues|pull|discussions)\/\d+/), ids = new Map();
      const comments = boxes.map((box) => {
        const text = textOf(
          all(".markdown-body", box).find((each) => each.closest(KIND) === box && !each.closest("form")),
        );
        const author = lineOf(
          all("[data-testid=avatar-link], [data-testid=issue-body-header-author], .author", box).find(lineOf),
        );
        const anchor = box.id || one("[id^=issuecomment-]", box)?.id, isFirst = box.matches("[data-testid=issue-body]");
        const id = ids.set(box, anchor || (isFirst ? "issue" : digestOf(`${author} ${text}`))).get(box);
        const head = box.parentElement.closest(
          ".review-thread-component, .js-comment-container:has(.discussion-nested-comment-timeline-item)",
        )?.querySelector(KIND);
        const parent = head && head !== box ? ids.get(head) : box === boxes[0] ? "" : ids.get(boxes[0]);
        return { id, parent, author, text, url: anchor ? `${url}#${anchor}` : url };
      });
      return { url, title: lineOf(one("[data-testid=issue-title], .js-issue-title")), comments };
    },
  },
  {
    name: "this page",
    read() {
      const KIND = "[itemtype$='/Comment'], [itemtype$='/Answer'], [role=comment], .comment, " +
        ".h-cite, .p-comment, #comments article, .comments article";
      const AUTHOR =
        "[itemprop=author], [rel=author], .fn, .p-author, .author, .comment-author, .comment-user, .username";
      // A list item and the article in it are one comment, not two.
      const boxes = all(KIND).filter((box) =>
        !box.matches("pre *, code *, span, a, input, textarea") && isShown(box) &&
        !(box.matches("article") && box.parentElement.matches(KIND))
      );
      const known = new Set(boxes), ids = new Map();
      const boxOf = (element) => (!element || known.has(element) ? element : boxOf(element.parentElement));
      const comments = boxes.map((box) => {
        const inside = (selector) => all(selector, box).find((each) => boxOf(each) === box);
        const author = lineOf(inside(".fn, [itemprop=author] [itemprop=name]") ?? inside(AUTHOR));
        const body = inside("[itemprop=text], .comment-content, .comment-text, .comment-copy, .e-content") ??
          inside("article") ?? box;
        const text = textOf(body, `${KIND}, ${AUTHOR}, footer, form, time, .reply`);
        const id = ids.set(box, box.id || digestOf(`${author} ${text}`)).get(box);
        return {
          id,
          parent: ids.get(boxOf(box.parentElement)),
          author,
          text,
          url: box.id ? webAddress(`#${box.id}`) : null,
        };
      });
      const url = addressWithoutPlace();
      const post = ["[itemprop=articleBody], .entry-content, .post-content", "article"].flatMap((selector) =>
        all(selector)
      ).find((each) => !boxOf(each));
      const text = comments.length && post && textOf(post, `${KIND}, #comments, .comments, form, nav`);
      if (!text) return { url, comments };
      return {
        url,
        comments: [
          { id: "page", author: "The page", text, url },
          ...comments.map((each) => ({ ...each, parent: each.parent ?? "page" })),
        ],
      };
    },
  },
];

function boxUnder(isThePost, comment, kind) {
  if (isThePost) {
    return { outside: kind, problem: "Click the page's comment box so that it opens, and then try again." };
  }
  return comment
    ? { within: comment, kind, problem: PRESS_REPLY }
    : { problem: "That comment is not on this page. Open it first." };
}

// A fragment that looks like a path is how some sites name a page.
function addressWithoutPlace() {
  return webAddress(/^#[!/]/.test(location.hash) ? location.href : location.href.split("#")[0]) ??
    webAddress(location.pathname);
}
