// Plays the scenes: the title, each message by its number, and the outcome. It sends "change" whenever it moves.
class Player extends EventTarget {
  static TYPED = 34; // characters a second
  static SPOKEN = 16;

  at = 0;
  speed = 1;
  isAloud = false;
  #typist = null; // of the current scene, while that is unfinished
  #run = null;

  constructor(stage, narrator) {
    super();
    Object.assign(this, { stage, narrator, scenes: [...stage.querySelectorAll(".scene")] });
    this.last = this.scenes.length - 1;
  }

  get isPlaying() {
    return this.#run !== null;
  }

  // The last scene that has been shown whole.
  get reached() {
    return this.#typist ? this.at - 1 : this.at;
  }

  show(index) {
    this.#halt();
    this.#enter(Math.min(Math.max(index, 0), this.last));
    this.#changed();
    this.scenes[this.at].scrollIntoView({ block: this.at === this.last ? "start" : "nearest" });
  }

  pause() {
    this.#halt();
    this.#changed();
  }

  async play() {
    this.#halt();
    if (this.at === this.last) this.show(0);
    const { signal } = (this.#run = new AbortController());
    this.#changed();
    try {
      if (this.at === 0 && this.isAloud) {
        await this.#say(this.scenes[0].querySelector("h1").textContent, "boss", signal);
      }
      if (this.#typist) await this.#type(signal);
      while (this.at + 1 < this.last) await this.#perform(this.at + 1, signal);
      this.show(this.last);
    } catch (error) {
      if (error !== signal.reason) throw error;
    }
  }

  async #perform(index, signal) {
    const scene = this.scenes[index];
    this.#enter(index);
    this.#typist = new Typist(scene.querySelector(".prose"));
    scene.classList.add("typing");
    this.#changed();
    this.stage.scrollTop = this.stage.scrollHeight;
    if (this.isAloud) await this.#say(`${scene.querySelector(".author").textContent}:`, scene.dataset.seat, signal);
    else await this.#wait(0.7, signal);
    await this.#type(signal);
  }

  async #type(signal) {
    const typist = this.#typist, { seat } = this.scenes[this.at].dataset;
    const inOneGo = matchMedia("(prefers-reduced-motion: reduce)").matches;
    while (!typist.isDone) {
      const sentence = typist.nextSentence(), text = sentence.map((word) => word.text).join("");
      const isSpoken = this.isAloud && !sentence[0].block.matches("pre"); // code is shown, not read
      let isSaid = false;
      const said = isSpoken && this.narrator.say(text, seat, this.speed).then(() => (isSaid = true));
      if (inOneGo) this.#following(() => sentence.forEach(() => typist.typeWord()));
      for (const word of sentence) {
        if (!inOneGo) this.#following(() => typist.typeWord());
        if (!isSaid) await this.#wait(word.text.length / (isSpoken ? Player.SPOKEN : Player.TYPED), signal);
      }
      await (said || this.#wait(0.25, signal));
      signal.throwIfAborted();
    }
    this.#following(() => this.#finishTyping());
    this.#changed();
    await this.#wait(this.isAloud ? 0.5 : 1.4, signal);
  }

  async #say(text, seat, signal) {
    await this.narrator.say(text, seat, this.speed);
    signal.throwIfAborted();
  }

  async #wait(seconds, signal) {
    await new Promise((resolve) => setTimeout(resolve, (seconds * 1000) / this.speed));
    signal.throwIfAborted();
  }

  // One who has scrolled back is still reading.
  #following(change) {
    const { stage } = this, wasAtTheEnd = stage.scrollHeight - stage.scrollTop - stage.clientHeight < 80;
    change();
    if (wasAtTheEnd) stage.scrollTop = stage.scrollHeight;
  }

  #enter(index) {
    this.#finishTyping();
    this.at = index;
    this.scenes.forEach((scene, place) => {
      scene.hidden = place > index;
      scene.classList.toggle("current", place === index);
    });
  }

  #finishTyping() {
    this.#typist?.finish();
    this.#typist = null;
    this.scenes[this.at].classList.remove("typing");
  }

  #halt() {
    if (!this.#run) return;
    this.#run.abort();
    this.#run = null;
    this.narrator.hush();
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }
}
