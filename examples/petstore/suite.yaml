# What you decide about this suite. After a change, run `specguard update`.
# `specguard schema suite` prints a JSON Schema of this file for your editor.
version: 1
descriptions:
  - ../petstore.yaml

# inputs:                         # values and links in place of the generated ones
#   POST /orders:
#     /currency: { value: EUR }
#     /customer_id: { from: POST /customers, pointer: /id }
#   "*":
#     path tenant: { env: TENANT_ID }
# skip:                           # tests or operations to generate as ignored
#   POST /invoices: sends real mail
# exclude:                        # operations that get no tests
#   tags: [admin]
