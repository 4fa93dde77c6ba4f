// Unpacks what the page carries, as packing.py and page.py wrote it.

function bytesOf(script) {
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(script.textContent);
  const text = atob(script.textContent), bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}

function inflated(bytes) {
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream);
}

function jsonOf(script) {
  return inflated(bytesOf(script)).json();
}

// The planes of bytes are joined into 32-bit differences, which are summed once or twice.
async function numbersOf(chunk) {
  const bytes = new Uint8Array(await inflated(chunk).arrayBuffer());
  const [width, order] = bytes, count = (bytes.length - 2) / width, lanes = width / 4;
  const words = new Int32Array(count * lanes);
  for (let lane = 0; lane < lanes; lane++) {
    let slope = 0, word = 0;
    for (let row = 0, at = 2 + 4 * lane * count; row < count; row++, at++) {
      const folded = bytes[at] | bytes[at + count] << 8 | bytes[at + 2 * count] << 16 |
        bytes[at + 3 * count] << 24;
      slope = (order === 2 ? slope : 0) + (folded >>> 1 ^ -(folded & 1)) | 0;
      words[row * lanes + lane] = word = word + slope | 0;
    }
  }
  return new (width === 8 ? Float64Array : Float32Array)(words.buffer);
}

// Gives a function from a place in the page's numbers to the array that is there.
function arrayReader(script) {
  const bytes = bytesOf(script), known = new Map();
  return ([start, end]) => {
    if (!known.has(start)) known.set(start, numbersOf(bytes.slice(start, end)));
    return known.get(start);
  };
}

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function counted(number) {
  return number.toLocaleString("en");
}
