FROM --platform=$BUILDPLATFORM golang:1.26-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
ARG VERSION=dev
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /orderly ./cmd/orderly

# Alpine rather than scratch, for root certificates, /tmp, and a wget for health checks.
# It has no PostgreSQL, so `database` must be a URL and not `embedded`.
FROM alpine:3.23
COPY --from=build /orderly /usr/local/bin/orderly
COPY LICENSE /usr/share/licenses/orderly/
# Mount orderly.yaml here.
WORKDIR /etc/orderly
# A number, so that Kubernetes can tell that it is not root.
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["orderly"]
CMD ["serve"]
