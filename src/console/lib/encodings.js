// Shows a file's text in several encodings, as only its reader can tell which one is right.

import { button, h } from "./dom.js";
import { emptyState, panel } from "./states.js";

/** @import { Remedy } from "./types.js" */

const SAMPLE_BYTES = 400;
const SAMPLE_LINES = 2;
const LINE_FEED = 10;

/** @type {Remedy[]} */
const lessCommon = [
  { label: "Central European", options: { charset: "windows-1250" } },
  { label: "Cyrillic", options: { charset: "windows-1251" } },
  { label: "Chinese (Big5)", options: { charset: "big5" } },
  { label: "Korean", options: { charset: "cp949" } },
];

/** @type {Record<string, string>} */
const browserNames = { cp932: "shift_jis", cp949: "euc-kr" };

/**
 * @param {File} file
 * @returns {Promise<Uint8Array>} from the first line that is not ASCII, where the encodings differ
 */
async function sampleOf(file) {
  const isGzipped = /\.gz$/i.test(file.name);
  const stream = file.stream();
  const reader = (
    isGzipped ? stream.pipeThrough(new DecompressionStream("gzip")) : stream
  ).getReader();
  for (;;) {
    /** @type {{ value?: Uint8Array }} */
    const { value: bytes } = await reader.read();
    if (!bytes) return new Uint8Array();
    const at = bytes.findIndex((byte) => byte === 0 || byte > 127);
    if (at < 0) continue;
    await reader.cancel();
    const start = Math.max(bytes.lastIndexOf(LINE_FEED, at) + 1, at - SAMPLE_BYTES / 4);
    return bytes.subarray(start, start + SAMPLE_BYTES);
  }
}

/**
 * @param {Uint8Array} sample
 * @param {string} charset
 * @returns {string | null} its first lines, or null if it cannot be in that encoding
 */
function decoded(sample, charset) {
  const isBigEndian = charset === "utf-16" && sample[0] === 0xfe && sample[1] === 0xff;
  const name = isBigEndian ? "utf-16be" : (browserNames[charset] ?? charset);
  try {
    // As a stream, since the sample may end within a character.
    const text = new TextDecoder(name, { fatal: true }).decode(sample, { stream: true });
    return text.includes("\0") ? null : text.split(/\r\n?|\n/, SAMPLE_LINES).join("\n");
  } catch {
    return null;
  }
}

/**
 * @param {File} file
 * @param {Remedy[]} remedies each of which names a charset
 * @param {(remedy: Remedy) => unknown} follow
 * @returns {HTMLElement}
 */
export function encodingChooser(file, remedies, follow) {
  return panel(async () => {
    const sample = await sampleOf(file);
    const choices = [...remedies, ...lessCommon].flatMap((remedy) => {
      const text = decoded(sample, String(remedy.options.charset));
      const choose = button(remedy.label, () => follow(remedy));
      return text === null ? [] : h("li", {}, choose, h("samp", {}, text));
    });
    if (choices.length === 0) return emptyState("None of the common encodings fits this file.");
    return [
      h("p", {}, "Choose the encoding in which the text reads properly."),
      h("ul", { class: "encodings", "aria-label": "Encodings" }, choices),
    ];
  });
}
