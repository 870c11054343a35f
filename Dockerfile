ARG PYTHON_IMAGE=python:3.11-slim-bookworm

FROM ${PYTHON_IMAGE} AS build
# mahotas has no wheel for ARM.
RUN apt-get update && apt-get install --yes --no-install-recommends g++
WORKDIR /src
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY migrations migrations
COPY app app
RUN python -m venv /opt/leafid/venv \
    && /opt/leafid/venv/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM ${PYTHON_IMAGE}
RUN useradd --uid 10001 --create-home leafid \
    && install --directory --owner leafid /data /opt/leafid/cache
COPY --from=build /opt/leafid/venv /opt/leafid/venv
ENV PATH=/opt/leafid/venv/bin:$PATH \
    LEAFID_DATA_DIR=/data \
    XDG_CACHE_HOME=/opt/leafid/cache \
    NUMBA_CACHE_DIR=/opt/leafid/cache/numba \
    PYTHONUNBUFFERED=1
USER 10001
WORKDIR /data
# The image also runs with --read-only, or as another --user who can write to /data.
# Fetch the models and compile the hot loops now, so that a container needs no network and starts quickly.
RUN HF_HOME=/tmp/hub python -c "from leafid.vision.model.embedder import Embedder; \
from leafid.vision.model.weights import prepare_model; from leafid.vision.pipeline import warm_up; warm_up(Embedder(prepare_model()))" \
    && rm -r /tmp/hub \
    && python -c "from leafid.traits.page import warm_up; warm_up()"
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=120s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/readyz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["leafid"]
CMD ["serve", "--host", "0.0.0.0"]
