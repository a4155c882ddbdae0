FROM python:3.11.14-slim-bookworm AS build

ENV PATH=/opt/jide/bin:$PATH PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /source
COPY requirements.txt .
COPY scripts scripts
ARG TORCH_BUILD=cpu TORCH_INDEX
RUN python -m venv /opt/jide
RUN --mount=type=cache,target=/root/.cache/pip python scripts/install_torch.py
COPY . .
RUN --mount=type=cache,target=/root/.cache/pip pip install --constraint requirements.txt .


FROM python:3.11.14-slim-bookworm

RUN useradd --uid 10001 --create-home jide && install -d -o jide -g jide -m 700 /var/lib/jide
COPY --from=build /opt/jide /opt/jide

# /var/lib/jide holds what containers share. The data folder holds process ids and counters, which
# they must not, so it stays in each one's home.
ENV PATH=/opt/jide/bin:$PATH \
    JIDE_ERASURE_LEDGER=/var/lib/jide/erasures.jsonl \
    JIDE_MODEL_DIR=/var/lib/jide/models \
    HF_HOME=/var/lib/jide/downloads
USER 10001
WORKDIR /home/jide
EXPOSE 8000
ENTRYPOINT ["jide"]
CMD ["web", "--host=0.0.0.0"]
