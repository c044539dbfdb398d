config:
  packages: [zod, "@types/node", requests]
