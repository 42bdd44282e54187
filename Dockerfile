FROM python:3.11-slim-bookworm

# llama.cpp, which runs the built-in model, needs OpenMP.
RUN apt-get update \
    && apt-get install -y --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 meetingroom \
    && install -d -o meetingroom -m 700 /data

RUN --mount=target=/source pip install --no-cache-dir --constraint /source/constraints.txt "/source[local,postgres]"

USER meetingroom
ENV MEETINGROOM_HOME=/data HF_HOME=/data/models
WORKDIR /data
VOLUME /data
EXPOSE 8765
ENTRYPOINT ["meetingroom"]
CMD ["serve", "--host", "0.0.0.0"]
