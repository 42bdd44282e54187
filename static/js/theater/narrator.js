// Reads aloud with the browser's voices, one for each seat.
// deno-lint-ignore no-unused-vars -- the theater's other scripts use it
class Narrator {
  #chosen = new Map();

  constructor(seats) {
    this.seats = seats;
  }

  // An online voice sends the text to its maker, so those on this computer are dealt if there are any.
  get #dealt() {
    const all = globalThis.speechSynthesis?.getVoices() ?? [];
    const language = navigator.language.slice(0, 2);
    const local = all.some((voice) => voice.localService) ? all.filter((voice) => voice.localService) : all;
    const fitting = local.filter((voice) => voice.lang.startsWith(language));
    return fitting.length ? fitting : local;
  }

  get hasVoices() {
    return this.#dealt.length > 0;
  }

  voiceOf(seat) {
    const dealt = this.#dealt, place = Math.max(this.seats.indexOf(seat), 0);
    const pitch = [1, 0.7, 1.3, 0.85, 1.5, 0.55, 1.15, 1.7, 0.4][Math.floor(place / dealt.length) % 9];
    return this.#chosen.get(seat) ?? { voice: dealt[place % dealt.length], pitch };
  }

  pickerFor(seat, name) {
    const all = speechSynthesis.getVoices(), own = this.voiceOf(seat).voice;
    const picker = Object.assign(document.createElement("select"), { ariaLabel: `The voice of ${name}` });
    picker.append(
      ...all.map((voice) =>
        new Option(`${voice.name}${voice.localService ? "" : " (online)"}`, "", false, voice.name === own.name)
      ),
    );
    picker.onchange = () => this.#chosen.set(seat, { voice: all[picker.selectedIndex], pitch: 1 });
    return picker;
  }

  // Settles when it has been said, or could not be.
  say(text, seat, speed) {
    // Kept, since Chromium drops the events of an utterance that was collected.
    this.utterance = Object.assign(new SpeechSynthesisUtterance(text), this.voiceOf(seat), { rate: speed });
    return new Promise((resolve) => {
      this.utterance.onend = this.utterance.onerror = resolve;
      speechSynthesis.speak(this.utterance);
    });
  }

  hush() {
    globalThis.speechSynthesis?.cancel();
  }
}
