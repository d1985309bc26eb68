# From the root of the repository: docker build -f deploy/Dockerfile -t herdcall:0.1.0 .
FROM node:24-bookworm-slim AS build
WORKDIR /src
COPY . .
RUN npm pack --pack-destination /tmp && npm install --global --prefix /opt/herdcall /tmp/herdcall-*.tgz

FROM node:24-bookworm-slim
COPY --from=build /opt/herdcall /opt/herdcall
RUN install -d -o 1000 -g 1000 /var/lib/herdcall /workspace
ENV PATH=/opt/herdcall/bin:$PATH \
    HERDCALL_STATE_DIR=/var/lib/herdcall \
    XDG_CACHE_HOME=/tmp
USER 1000:1000
WORKDIR /workspace
EXPOSE 7400
HEALTHCHECK --interval=10s --start-period=30s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:7400/readyz').then((answer) => process.exit(answer.ok ? 0 : 1))"]
ENTRYPOINT ["herdcall"]
CMD ["start", "--host", "0.0.0.0"]
