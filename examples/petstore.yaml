openapi: 3.0.3
info:
  title: Pet store
  version: 1.0.0
  description: The API that `specguard demo` serves.
paths:
  /pets:
    get:
      operationId: listPets
      summary: List the pets that have a status, newest first.
      tags: [pets]
      parameters:
        - name: status
          in: query
          required: true
          schema:
            $ref: "#/components/schemas/Status"
        - name: limit
          in: query
          schema: { type: integer, minimum: 1, maximum: 100, default: 20 }
      responses:
        "200":
          description: The pets.
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: "#/components/schemas/Pet"
        "422":
          $ref: "#/components/responses/Problem"
    post:
      operationId: createPet
      summary: Add a pet.
      tags: [pets]
      security:
        - token: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/NewPet"
      responses:
        "201":
          description: The new pet.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Pet"
        "401":
          $ref: "#/components/responses/Problem"
        "422":
          $ref: "#/components/responses/Problem"
  /pets/{petId}:
    parameters:
      - name: petId
        in: path
        required: true
        schema: { type: integer }
    get:
      operationId: getPet
      summary: Read a pet.
      tags: [pets]
      security:
        - token: []
      responses:
        "200":
          description: The pet.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Pet"
        "401":
          $ref: "#/components/responses/Problem"
        "404":
          $ref: "#/components/responses/Problem"
        "422":
          $ref: "#/components/responses/Problem"
    delete:
      operationId: deletePet
      summary: Remove a pet.
      tags: [pets]
      security:
        - token: []
      responses:
        "204":
          description: The pet is gone.
        "401":
          $ref: "#/components/responses/Problem"
        "404":
          $ref: "#/components/responses/Problem"
        "422":
          $ref: "#/components/responses/Problem"
components:
  securitySchemes:
    token: { type: http, scheme: bearer }
  responses:
    Problem:
      description: The request was refused.
      content:
        application/json:
          schema:
            type: object
            required: [message]
            properties:
              message: { type: string }
  schemas:
    Status:
      type: string
      enum: [available, pending, sold]
    NewPet:
      type: object
      required: [name]
      properties:
        name: { type: string, minLength: 1, maxLength: 40, example: Rex }
        tag: { type: string, example: dog }
        status:
          $ref: "#/components/schemas/Status"
    Pet:
      type: object
      required: [id, name, status]
      properties:
        id: { type: integer }
        name: { type: string }
        tag: { type: string }
        status:
          $ref: "#/components/schemas/Status"
        created_at: { type: string, format: date-time }
