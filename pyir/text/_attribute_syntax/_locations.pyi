# Only other compiled modules use this one: see the .pxd.
