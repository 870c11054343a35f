"""What leafid is measured against. This runs in an environment of its own: see benchmarks/requirements.txt.

It answers each line of JSON on standard input, `[baseline, path, species]`. With a species the picture
becomes a reference. Without one it is identified. The answer is the seconds from its bytes to the ranking,
or to the pixels for a baseline that only decodes.
"""

import io
import json
import sys
import time
import warnings
from pathlib import Path

import av
import cv2
import mahotas
import numpy as np
import pillow_heif
import torch
import transformers
from PIL import Image
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import KNeighborsClassifier

PAPER_SIZE = (700, 525)
LEAF_AREA = 100_000
RADII = range(2, 27)
BINS = 21


class StockDinov2:
    """The model card's usage, and nearest neighbours on the class token."""

    def __init__(self, size):
        self.processor = transformers.AutoImageProcessor.from_pretrained(f"facebook/dinov2-{size}")
        self.model = transformers.AutoModel.from_pretrained(f"facebook/dinov2-{size}").eval()
        self.vectors, self.labels = [], []
        self.neighbours = KNeighborsClassifier(5, metric="cosine")

    def describe(self, data):
        inputs = self.processor(images=Image.open(io.BytesIO(data)).convert("RGB"), return_tensors="pt")
        with torch.inference_mode():
            return self.model(**inputs).pooler_output[0].numpy()

    def add(self, data, species):
        self.vectors.append(self.describe(data))
        self.labels.append(species)
        self.neighbours.fit(self.vectors, self.labels)

    def identify(self, data):
        chances = self.neighbours.predict_proba([self.describe(data)])[0]
        return self.neighbours.classes_[np.argsort(-chances)[:5]]


class PlainPaper:
    """Carranza-Rojas and Mata-Montero (2016), section 3, step by step."""

    def __init__(self):
        self.shapes, self.textures, self.labels = [], [], []
        self.disks = []
        for radius in RADII:
            blank = np.zeros((2 * radius + 1,) * 2, np.uint8)
            drawn = (cv2.circle(blank.copy(), (radius, radius), radius, 1, line) for line in (cv2.FILLED, 1))
            self.disks.append((radius, *(each > 0 for each in drawn)))

    def describe(self, data):
        picture = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
        picture = cv2.resize(picture, PAPER_SIZE, interpolation=cv2.INTER_AREA)
        mask = without_stem(largest_part(segment(picture)))
        x, y, width, height = cv2.boundingRect(mask)
        scale = min(np.sqrt(LEAF_AREA / mask.sum()), 1000 / max(width, height))
        grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY) * mask
        grey, mask = (
            cv2.resize(each[y : y + height, x : x + width], None, fx=scale, fy=scale) for each in (grey, mask)
        )
        patterns = [mahotas.features.lbp(grey, *ring, ignore_zeros=True) for ring in ((1, 8), (3, 16))]
        return self.curvature(mask), np.concatenate([each / each.sum() for each in patterns])

    def curvature(self, mask):
        mask = np.pad(mask, RADII[-1])
        contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
        points, leaf, histograms = max(contours, key=len)[:, 0].tolist(), mask > 0, []
        for radius, disk, ring in self.disks:
            areas, arcs = [], []
            for x, y in points:
                around = leaf[y - radius : y + radius + 1, x - radius : x + radius + 1]
                areas.append(np.count_nonzero(around & disk))
                arcs.append(np.count_nonzero(around & ring))
            for values, whole in ((areas, disk), (arcs, ring)):
                histograms.append(np.histogram(values, BINS, (0, whole.sum()))[0] / len(points))
        return np.concatenate(histograms)

    def add(self, data, species):
        shape, texture = self.describe(data)
        self.shapes.append(shape)
        self.textures.append(texture)
        self.labels.append(species)

    def identify(self, data):
        fused = 0
        for query, known in zip(self.describe(data), (self.shapes, self.textures), strict=True):
            distances = query.sum() - np.minimum(known, query).sum(axis=1)
            fused = fused + 0.5 * distances / np.linalg.norm(distances)
        return list(dict.fromkeys(self.labels[row] for row in np.argsort(fused)))[:5]


def segment(picture):
    """EM on saturation and value. The leaf is the cluster that is rarer along the frame."""
    pixels = cv2.cvtColor(picture, cv2.COLOR_BGR2HSV)[..., 1:].reshape(-1, 2).astype(np.float64)
    mixture = GaussianMixture(2, covariance_type="diag", random_state=0)
    clusters = mixture.fit_predict(pixels).reshape(picture.shape[:2])
    frame = np.concatenate([clusters[0], clusters[-1], clusters[:, 0], clusters[:, -1]])
    return (clusters != round(frame.mean())).astype(np.uint8)


def largest_part(mask):
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
    return (labels == 1 + stats[1:, cv2.CC_STAT_AREA].argmax()).astype(np.uint8)


def without_stem(mask):
    """The longest part that a top-hat finds, unless the leaf falls apart without it."""
    thin = cv2.morphologyEx(mask, cv2.MORPH_TOPHAT, np.ones((9, 9), np.uint8))
    count, labels, stats, _ = cv2.connectedComponentsWithStats(thin)
    if count == 1:
        return mask
    rest = mask * (labels != 1 + stats[1:, 2:4].max(axis=1).argmax())
    return rest if cv2.connectedComponents(rest)[0] == 2 else mask


def quarter_jpeg(data):
    """At the size at which leafid decodes 12 MP."""
    return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_REDUCED_COLOR_4)


def ffmpeg_tiles(data):
    """A HEIC file's tiles in RGB, neither put together nor turned."""
    with av.open(io.BytesIO(data)) as file:
        codec, reformatter = file.streams.video[0].codec_context, av.video.reformatter.VideoReformatter()
        codec.thread_count = 1
        for packet in file.demux():
            for frame in codec.decode(packet) if packet.size else ():
                reformatter.reformat(frame, format="rgb24", threads=1)


def libheif_picture(data):
    return np.asarray(pillow_heif.open_heif(data))


def main():
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    pillow_heif.options.DECODE_THREADS = 1
    warnings.simplefilter("ignore", ConvergenceWarning)
    transformers.logging.disable_progress_bar()
    baselines = {"small": StockDinov2("small"), "base": StockDinov2("base"), "paper": PlainPaper()}
    decoders = {"jpeg": quarter_jpeg, "ffmpeg": ffmpeg_tiles, "libheif": libheif_picture}
    processor = type(baselines["small"].processor).__name__
    print(
        json.dumps(f"torch {torch.__version__}, transformers {transformers.__version__}, {processor}"),
        flush=True,
    )
    for line in sys.stdin:
        name, path, species = json.loads(line)
        data = Path(path).read_bytes()
        start = time.perf_counter()
        if name in decoders:
            decoders[name](data)
        elif species:
            baselines[name].add(data, species)
        else:
            baselines[name].identify(data)
        print(time.perf_counter() - start, flush=True)


if __name__ == "__main__":
    main()
