// The view of one leaf: its photos beside the answer. It asks again whenever the photos change.

import { caller } from "../core/access.js";
import { isOffline, PATIENCE_MS } from "../core/api.js";
import { knownSpecies } from "../core/catalogue.js";
import { button, h, show } from "../core/dom.js";
import { chooser, PICTURES } from "../core/files.js";
import { announce, toast } from "../core/notices.js";
import { go, route, setQuery } from "../core/router.js";
import { answerView, CAUTION, failureView, spoken, waitingView } from "./answer.js";
import { MAX_PHOTOS, takePhotos } from "./choosing.js";
import { compare } from "./compare.js";
import { contribute } from "./contribute.js";
import { crop } from "./cropping.js";
import { openLeaf, removeLeaf } from "./leaves.js";
import { measurementsCard } from "./measurements.js";
import { thumbnail } from "./photo.js";
import { positionSwitch } from "./position.js";
import { stage } from "./stage.js";
import { welcomeView } from "./welcome.js";

const SIGNED_LINK_MS = 3600_000; // how long the picture links in a private library's answer are sure to work

function needsAsking(leaf) {
  if (leaf.busy || leaf.waiting) return false;
  return !leaf.answer || (caller()?.require_key && !isOffline() && leaf.at < Date.now() - SIGNED_LINK_MS);
}

function bench(leaf) {
  const heading = h("h1.unseen", { tabindex: -1 }, "Your leaf");
  const [pictures, outcome, followUps] = [h("div.stack.pictures"), h("div.stack"), h("div.stack")];
  const root = h(
    "section",
    {},
    heading,
    h("div.bench", {}, pictures, h("div.stack", {}, outcome, followUps)),
  );
  const add = takePhotos(root, () => leaf.photos, setPhotos);
  const addButton = (selector, label) =>
    leaf.photos.length < MAX_PHOTOS &&
    chooser(selector, "plus", label, { accept: PICTURES, multiple: true }, add);
  const locationSwitch = positionSwitch(leaf.devicePosition, (position) => {
    leaf.devicePosition = position;
    askAgain();
  });
  let current = leaf.photos[route().query.photo - 1] ?? leaf.photos.at(-1);
  let measuring = null;

  const seen = (photo) => leaf.answer?.photos[leaf.photos.indexOf(photo)];

  function setCurrent(photo) {
    current = photo;
    if (root.isConnected) setQuery({ photo: leaf.photos.length > 1 && leaf.photos.indexOf(photo) + 1 });
  }

  function askAgain(patienceMs) {
    leaf.identify(patienceMs);
    setTimeout(() => heading.focus({ preventScroll: true })); // whatever was pressed has been replaced
  }

  function setPhotos(photos) {
    if (!photos.length) return removeLeaf(leaf.id).finally(() => location.replace("#/"));
    leaf.photos = photos;
    setCurrent(photos.at(-1));
    askAgain();
    scrollTo(0, 0);
  }

  function cropPhoto(photo) {
    crop(photo, (box) => {
      photo.crop = box;
      setCurrent(photo);
      askAgain();
    });
  }

  function stripItem(photo, index) {
    function select() {
      setCurrent(photo);
      showCurrent();
      pictures.querySelector("[aria-current]").focus();
    }
    const attributes = {
      "aria-label": `Show photo ${index + 1}`,
      "aria-current": photo === current && "true",
    };
    const remove = () => setPhotos(leaf.photos.filter((other) => other !== photo));
    return h(
      "li",
      {},
      button(seen(photo)?.error ? ".thumb.failed" : ".thumb", null, thumbnail(photo), select, attributes),
      button(".remove", "close", null, remove, { "aria-label": `Remove photo ${index + 1}` }),
    );
  }

  function measure(place) {
    measuring?.abort();
    measuring = new AbortController();
    const photo = current;
    function onscale(scale) {
      photo.scale = scale;
      leaf.save();
    }
    show(place, measurementsCard(photo, { onscale, signal: measuring.signal }));
    place.querySelector("h2").focus();
    place.scrollIntoView({ block: "center" });
  }

  /** Everything that belongs to the photo on display. */
  function showCurrent() {
    const more = addButton(".thumb.more", h("span.unseen", {}, "Add a photo of the same plant"));
    const strip = h("ul.strip", {}, leaf.photos.map(stripItem), more && h("li", {}, more));
    const cropButton = current.small && button(".quiet", "crop", "Crop", () => cropPhoto(current));
    const tools = h(
      "div.row",
      {},
      cropButton,
      button("", null, "New leaf", () => go("#/")),
    );
    show(
      pictures,
      stage(current, { seen: seen(current), busy: leaf.busy }),
      h("div.row.apart", {}, strip, tools),
    );

    measuring?.abort();
    const measurements = h("div");
    // The library takes whole photos, and the main leaf of a cropped one is not the one that was meant.
    const offerable =
      !current.crop && !current.example && (leaf.waiting || (leaf.answer && !seen(current).error));
    const actions = h(
      "div.row",
      {},
      leaf.answer && button("", "ruler", "Measure", () => measure(measurements)),
      offerable && button("", "send", "Contribute", () => contribute(current, leaf.answer)),
      leaf.answer && locationSwitch,
    );
    show(followUps, !leaf.busy && [actions, measurements]);
  }

  function showOutcome() {
    if (leaf.busy) {
      show(outcome, waitingView());
      announce("Looking at your leaf.");
    } else if (leaf.answer) {
      const oncrop = (index) => cropPhoto(leaf.photos[index]);
      const oncompare = (result) => compare(current, seen(current), result, CAUTION);
      show(outcome, answerView(leaf, { nextSteps: addButton("", "Add another leaf"), oncrop, oncompare }));
      announce(spoken(leaf.answer));
    } else {
      show(
        outcome,
        failureView(leaf, () => askAgain(PATIENCE_MS.heavy)),
      );
      announce(outcome.querySelector(".verdict").textContent);
    }
  }

  function draw() {
    showCurrent();
    showOutcome();
  }

  locationSwitch.hidden = true;
  knownSpecies().then((library) => (locationSwitch.hidden = !library?.usesLocation));
  leaf.onchange = draw;
  draw();
  return root;
}

export async function leafView(id) {
  const leaf = await openLeaf(id);
  if (!leaf) {
    toast("This device no longer keeps that leaf.");
    return welcomeView();
  }
  if (needsAsking(leaf)) leaf.identify();
  return bench(leaf);
}
