# Build from a folder that holds a static Linux binary, such as an unpacked release archive.
FROM scratch
COPY holdup /holdup
USER 65532
ENTRYPOINT ["/holdup"]
