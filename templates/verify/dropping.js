// Takes files, dropped or chosen. Each new lot of audit certificates, or of signers, replaces the last.

const given = { certificates: [], signers: [] };
let queue = Promise.resolve();

async function take(files) {
  const [certificates, signers] = [[], []];
  for (const file of files) {
    const content = await contentOf(file);
    // The name decides, so that no key is trusted for being inside a file that passes for an audit certificate.
    if (!/\.(pem|crt|cer)$/i.test(file.name)) certificates.push({ name: file.name, content });
    else if (signersIn(content, file).length) signers.push(...signersIn(content, file));
    else certificates.push({ name: file.name, problem: "notASigner" });
  }
  if (certificates.length) given.certificates = certificates;
  if (signers.length) given.signers = signers;
  await show();
}

async function contentOf(file) {
  try {
    return file.size > FORMAT.maxFileBytes ? "" : toBinary(new Uint8Array(await file.arrayBuffer()));
  } catch {
    return ""; // A folder, or a file that is gone.
  }
}

function signersIn(content, file) {
  try {
    return readPem(content).map((each) => ({ ...each, name: `${displayName(each.subject)} (from ${file.name})` }));
  } catch {
    return [];
  }
}

async function show() {
  const cards = [];
  for (const { name, content, problem } of given.certificates) {
    cards.push(card(name, problem ? { problem } : await verify(content, given.signers)));
  }
  const names = (each) => printable(each.map((one) => one.name).join("; ")) || "None yet";
  document.getElementById("certificates").textContent = names(given.certificates);
  document.getElementById("signers").textContent = names(given.signers);
  document.getElementById("results").replaceChildren(...cards);
}

function receive(files) {
  document.getElementById("results").replaceChildren(); // An earlier verdict must not be read as this file's.
  const lot = [...files];
  queue = queue.finally(() => take(lot));
}

if (window.crypto?.subtle && window.DecompressionStream) {
  document.getElementById("unable").remove();
  const chooser = document.getElementById("chooser");
  chooser.addEventListener("change", () => {
    receive(chooser.files);
    chooser.value = "";
  });
  document.addEventListener("dragover", (event) => event.preventDefault());
  document.addEventListener("drop", (event) => {
    event.preventDefault();
    receive(event.dataTransfer.files);
  });
}
