# docker build -f deploy/Dockerfile -t delegant .
# docker run -p 127.0.0.1:8080:8080 -v delegant:/data delegant serve --sample

FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path . --root /built

FROM debian:bookworm-slim
RUN apt-get update \
 && apt-get install -y --no-install-recommends bubblewrap ca-certificates git \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --system --home-dir /data delegant \
 && install -d -o delegant -m 700 /data
COPY --from=build /built/bin/delegant /usr/local/bin/
USER delegant
ENV DELEGANT_LISTEN=0.0.0.0:8080 DELEGANT_DATA_DIR=/data DELEGANT_MODEL_DIR=/data/model
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["delegant"]
CMD ["serve"]
