// CodeMirror for the draft. All that it knows of the language, it asks of the editor service in Python.

import { autocompletion } from "./codemirror-autocomplete.js";
import { defaultKeymap, history, historyKeymap, indentWithTab } from "./codemirror-commands.js";
import { indentUnit } from "./codemirror-language.js";
import { lintGutter, lintKeymap, setDiagnostics } from "./codemirror-lint.js";
import { Annotation, StateEffect, StateField } from "./codemirror-state.js";
import { Decoration, EditorView, closeHoverTooltips, hoverTooltip, keymap, lineNumbers, showPanel } from "./codemirror-view.js";

const TYPING = 150;
const notTyped = Annotation.define();

// The service counts lines and columns from 1, and columns in code points.
function offset(doc, line, column) {
  const { from, text } = doc.line(Math.min(Math.max(line, 1), doc.lines));
  return from + [...text].slice(0, column - 1).join("").length;
}
const span = (doc, [line, column, width]) => ({ from: offset(doc, line, column), to: offset(doc, line, column + width) });

function cursor(doc, at) {
  const { number, from } = doc.lineAt(at);
  return { line: number, column: [...doc.sliceString(from, at)].length + 1 };
}

// Until new colours come, the old ones move with the text.
const recolour = StateEffect.define();
const colours = StateField.define({
  create: () => Decoration.none,
  update: (old, change) => change.effects.find((effect) => effect.is(recolour))?.value ?? old.map(change.changes),
  provide: (field) => EditorView.decorations.from(field),
});

const THEME = EditorView.theme({
  "&": { height: "100%", fontSize: "var(--code-size)" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.5" },
  ".cm-content": { caretColor: "var(--ink)" },
  ".cm-gutters": { border: "0", background: "var(--page)", color: "var(--faint)" },
  ".cm-tooltip, .cm-panels": { border: "1px solid var(--edge)", background: "var(--card)", color: "var(--ink)" },
  ".cm-tooltip": { maxWidth: "min(34rem, 92vw)" },
  ".cm-panels": { borderWidth: "1px 0 0" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li[aria-selected]": { background: "var(--accent)", color: "var(--card)" },
  ".cm-diagnostic, .about": { padding: ".3rem .6rem", font: ".85rem/1.4 system-ui, sans-serif", whiteSpace: "pre-wrap" },
  ".cm-panel.about": { height: "3.2rem", overflowY: "auto", color: "var(--faint)" },
  ".is-keyword": { color: "var(--accent)" },
  ".is-dice": { color: "var(--bad)", fontWeight: "600" },
  ".is-number": { color: "var(--wary)" },
  ".is-function": { color: "var(--code)" },
  ".is-string": { color: "var(--good)" },
  ".is-comment": { color: "var(--faint)", fontStyle: "italic" },
});

const about = (text) => Object.assign(document.createElement("div"), { className: "about", textContent: text });
const HINT = "Put the cursor on any dice or rule to see its odds.";

export class Coloured {
  #view; #consult; #timer; #busy; #marked; #verified; #diagnostics = []; #note = about(HINT);

  constructor(plain, typed, consult) {
    [this.frame, this.#consult] = [plain.frame, consult];
    const { value: doc, selectionStart: anchor, selectionEnd: head, ariaLabel } = plain.area;
    const focused = document.activeElement === plain.area;
    const host = document.createElement("div");
    this.frame.replaceChildren(host);
    // In a shadow root its styles are adopted and not written inline, which the page's policy would refuse.
    const root = host.attachShadow({ mode: "open" });
    const extensions = [
      lineNumbers(), lintGutter(), history(), colours, THEME, EditorView.lineWrapping, indentUnit.of("    "),
      EditorView.contentAttributes.of({ "aria-label": ariaLabel ?? "The rulebook" }),
      keymap.of([{ key: "F12", run: (view) => this.#define(view.state.selection.main.head) }, ...defaultKeymap, ...historyKeymap, ...lintKeymap, indentWithTab]),
      autocompletion({ override: [(context) => this.#complete(context)], icons: false }),
      hoverTooltip((view, at) => this.#hover(at), { hideOnChange: true }),
      showPanel.of(() => ({ dom: this.#note })),
      EditorView.domEventHandlers({ mousedown: (event, view) => (event.ctrlKey || event.metaKey) && this.#define(view.posAtCoords(event, false)) }),
      EditorView.updateListener.of((update) => {
        if (update.docChanged && !update.transactions.some((change) => change.annotation(notTyped))) typed(this.text);
        else if (update.selectionSet) this.show();
      }),
    ];
    this.#view = new EditorView({ doc, selection: focused ? { anchor, head } : undefined, extensions, parent: root, root });
    if (focused) this.#view.focus();
    this.show();
  }

  get text() { return this.#view.state.doc.toString(); }

  set text(insert) {
    const changes = { from: 0, to: this.#view.state.doc.length, insert };
    this.#view.dispatch({ changes, selection: { anchor: 0 }, annotations: notTyped.of(true), scrollIntoView: true });
  }

  goTo(number) {
    const { doc } = this.#view.state;
    const line = doc.line(Math.min(number, doc.lines));
    this.#select({ from: line.from, to: line.to });
  }

  close() {
    clearTimeout(this.#timer);
    this.#view.destroy();
  }

  // One request at a time: an engine that is kept waiting for unwanted work is started again, which costs far more.
  show() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(async () => {
      if (this.#busy) return this.show();
      this.#busy = true;
      await this.#mark().finally(() => (this.#busy = false));
    }, TYPING);
  }

  async #mark() {
    const { doc } = this.#view.state;
    const fresh = async (query) => {
      const found = await this.#consult(query, doc.toString());
      return this.#view.state.doc === doc ? found : null;
    };
    const marks = this.#marked !== doc && (await fresh({ want: "marks" }));
    if (marks) {
      const ranges = marks.tokens.map(([place, kind]) => ({ kind, ...span(doc, place) })).filter(({ from, to }) => from < to);
      const set = Decoration.set(ranges.map(({ kind, from, to }) => Decoration.mark({ class: `is-${kind}` }).range(from, to)), true);
      this.#view.dispatch({ effects: recolour.of(set) });
      this.#diagnose(marks.diagnostics);
      this.#marked = doc;
    }
    // Findings cost more than a keystroke, so they are marked once "Verify" has found them for this text.
    const verifying = document.querySelector("#answer.rules:not([data-unfinished], [aria-busy])");
    const findings = verifying && this.#verified !== doc && (await fresh({ want: "findings" }));
    if (findings) [this.#verified] = [doc, this.#diagnose(findings.diagnostics)];
    // A phone has no pointer to hover with, so what stands at the cursor is said under the text.
    const at = this.#view.state.selection.main.head;
    const here = this.#diagnostics.filter(({ from, to }) => doc.lineAt(from).from <= at && at <= doc.lineAt(to).to);
    const hover = !here.length && this.#view.hasFocus && (await fresh({ want: "hover", ...cursor(this.#view.state.doc, at) }));
    this.#note.textContent = here[0]?.message ?? (hover ? [hover[1], hover[2].join("; ")].filter(Boolean).join("\n") : HINT);
  }

  #diagnose(found) {
    const { state } = this.#view;
    this.#diagnostics = found.map(([place, severity, message, help]) => (
      { ...span(state.doc, place), severity: severity === "note" ? "info" : severity, message: help ? `${message}\n${help}` : message }
    ));
    this.#view.dispatch(setDiagnostics(state, this.#diagnostics));
  }

  #ask(want, at) {
    return this.#consult({ want, ...cursor(this.#view.state.doc, at) }, this.text);
  }

  async #complete(context) {
    const word = context.matchBefore(/[\p{L}_][\p{L}\p{N}_]*|(?<=[\p{L})\]]\.)/u);
    const inNumber = word && /\d/.test(context.state.sliceDoc(word.from - 1, word.from));
    if (!context.explicit && (!word || inNumber || word.text.length === 1)) return null;
    const options = ((await this.#ask("completions", context.pos)) ?? []).map(([label, type, detail]) => ({ label, type, detail }));
    return { from: word?.from ?? context.pos, options, validFor: /^[\p{L}\p{N}_]*$/u };
  }

  async #hover(at) {
    const [place, title, lines] = (await this.#ask("hover", at)) ?? [];
    if (!place) return null;
    const { from, to } = span(this.#view.state.doc, place);
    return { pos: from, end: to, above: true, create: () => ({ dom: about([title, ...lines].join("\n")) }) };
  }

  #define(at) {
    this.#ask("definition", at).then((place) => place && this.#select(span(this.#view.state.doc, place)));
    return true;
  }

  #select({ from, to }) {
    this.#view.dispatch({ selection: { anchor: from, head: to }, effects: [EditorView.scrollIntoView(from, { y: "center" }), closeHoverTooltips] });
    this.#view.focus();
  }
}
