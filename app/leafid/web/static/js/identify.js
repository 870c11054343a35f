// The Identify view: holds the photos, and asks again whenever they change.

import { answerView, failureView, spoken, waitingView } from "./answer.js";
import { call, fields } from "./api.js";
import { loadSpecies } from "./catalogue.js";
import { contribute } from "./contribute.js";
import { button, h, icon, show } from "./dom.js";
import { acceptDrops, chooser, PICTURES } from "./files.js";
import { measure } from "./measurements.js";
import { announce, toast } from "./notices.js";
import { preparePhoto, releasePhoto } from "./photo.js";
import { coarse, positionSwitch } from "./position.js";
import { stage } from "./stage.js";
import { emptyLibrary, invitation } from "./welcome.js";

const MAX_PHOTOS = 5;

export function identifyView() {
  const root = h("section.identify");
  const heading = h("h1.unseen", { tabindex: -1 }, "Your leaf");
  const pictures = h("div.stack.pictures");
  const outcome = h("div.stack.outcome");
  const device = positionSwitch(() => photos.length && identify());
  let species = [];
  let photos = [];
  let current = 0;
  let crop = null;
  let answer = null;
  let request = null;

  async function add(chosen) {
    if (!species.length || !chosen.length) return;
    const room = MAX_PHOTOS - photos.length;
    if (chosen.length > room) toast(`Only ${MAX_PHOTOS} photos of a plant can be used at once.`);
    const prepared = []; // one at a time: a decoded photo takes 50 MB or more
    for (const { file, example } of chosen.slice(0, room)) prepared.push({ ...(await preparePhoto(file)), example });
    if (prepared.length) keep([...photos, ...prepared].slice(0, MAX_PHOTOS));
  }

  function keep(kept) {
    photos.filter((photo) => !kept.includes(photo)).forEach(releasePhoto);
    [photos, current, crop] = [kept, kept.length - 1, null];
    request?.abort();
    layOut();
    if (photos.length) identify();
    else root.querySelector(".choose")?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }

  function layOut() {
    if (photos.length) show(root, heading, h("div.bench", {}, pictures, outcome));
    else show(root, species.length ? invitation(species, add, device.element) : emptyLibrary());
  }

  async function identify() {
    request?.abort();
    const { signal } = (request = new AbortController());
    const position = device.current() ?? photos.find((photo) => photo.position)?.position;
    const image = photos.map((photo) => photo.upload);
    const body = fields({ image, crop, outline: true, similarities: true, ...(position && coarse(position)) });
    const started = performance.now();
    answer = null;
    heading.focus({ preventScroll: true }); // whatever was pressed is about to be replaced
    showPictures({ busy: true });
    show(outcome, waitingView());
    announce("Looking at your leaf.");
    try {
      answer = await call("POST", "identify", { body, signal });
      show(outcome, answerView(answer, performance.now() - started), followUps());
      announce(spoken(answer));
    } catch (error) {
      if (signal.aborted) return;
      show(outcome, failureView(error, identify));
      announce(error.message);
    }
    showPictures();
  }

  function followUps() {
    const measurements = h("div", { hidden: true });
    const suggestion = answer.verdict === "match" ? answer.results[0].species : "";
    // The library takes whole photos, and the main leaf of a cropped one is not the one that was meant.
    const wanted = !crop && !photos.some((photo) => photo.example);
    const actions = h(
      "div.row",
      {},
      button("", "ruler", "Measure", () => measure(photos[current].file, measurements)),
      wanted && button("", "send", "Contribute", () => contribute(photos[current].file, suggestion)),
      device.element,
    );
    return [actions, measurements];
  }

  function pickLeaf() {
    const { width, height } = photos[0];
    const onbox = (box) => {
      crop = box.map((side, i) => Math.round(side * (i % 2 ? height : width))).join();
      identify();
    };
    const whole = button("", null, "Use the whole photo", () => keep(photos));
    show(pictures, stage(photos[0], { onbox }), h("div.row.apart", {}, "Drag a box around one leaf.", whole));
    pictures.querySelector(".picker").focus();
  }

  function thumbnail(photo, index) {
    const select = () => {
      current = index;
      showPictures();
      pictures.querySelector("[aria-current]").focus();
    };
    const failed = answer?.photos[index].error;
    const attributes = { "aria-label": `Show photo ${index + 1}`, "aria-current": index === current && "true" };
    const picture = photo.preview ? h("img", { src: photo.preview, alt: "" }) : icon("picture");
    const remove = () => keep(photos.filter((other) => other !== photo));
    return h(
      "li",
      {},
      button(failed ? ".thumb.failed" : ".thumb", null, picture, select, attributes),
      button(".remove", "close", null, remove, { "aria-label": `Remove photo ${index + 1}` }),
    );
  }

  function showPictures({ busy = false } = {}) {
    const label = h("span.unseen", {}, "Add a photo of the same plant");
    const more = chooser(".thumb.more", "plus", label, { accept: PICTURES, multiple: true }, add);
    const croppable = !busy && photos.length === 1 && photos[0].preview;
    show(
      pictures,
      stage(photos[current], { seen: answer?.photos[current], busy }),
      h(
        "div.row.apart",
        {},
        h("ul.strip", {}, photos.map(thumbnail), photos.length < MAX_PHOTOS && h("li", {}, more)),
        h(
          "div.row",
          {},
          croppable && button(".quiet", "crop", "Crop", pickLeaf),
          button("", null, "New leaf", () => keep([])),
        ),
      ),
    );
  }

  acceptDrops(root, add);
  addEventListener("paste", ({ clipboardData }) => {
    if (root.isConnected) add([...clipboardData.files].map((file) => ({ file })));
  });

  async function enter() {
    const library = await loadSpecies();
    species = library.species;
    device.element.hidden = !library.usesLocation;
    layOut();
    return root;
  }

  return { enter };
}
