memory: 109Mi
