# See docs/install.md.
FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=0.0.0
RUN .ci/dist /dist && mkdir /out && tar -C /out --strip-components 1 -xzf /dist/hone-*.tar.gz

FROM debian:bookworm-slim
# tini reaps what a tool's commands leave behind.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates git tini tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home hone \
    && install -d -o hone -g hone -m 700 /data
COPY --from=build /out/hone /usr/local/bin/
COPY --from=build /out/LICENSE /out/NOTICES /usr/local/share/doc/hone/
USER 10001
WORKDIR /home/hone
ENV HONE_HOME=/data
VOLUME /data
EXPOSE 4663
ENTRYPOINT ["tini", "--", "hone"]
# Loopback cannot be reached from outside a container. The first start makes a token, and every start prints a link that logs in.
CMD ["serve", "--listen", "0.0.0.0:4663"]
