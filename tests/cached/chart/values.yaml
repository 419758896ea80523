memory: 101Mi
