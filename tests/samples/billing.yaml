openapi: 3.1.0
info: {title: Billing, version: "1"}
paths:
  /customers:
    get:
      operationId: listCustomers
      tags: [customers]
      summary: List customers
      parameters:
        - {name: query, in: query, schema: {type: string}, description: Words in a name or an email address.}
        - {name: limit, in: query, schema: {type: integer, default: 20, minimum: 1}}
        - {name: cursor, in: query, schema: {type: string}}
      responses:
        "200":
          description: One page
          content:
            application/json:
              schema:
                type: object
                properties:
                  data: {type: array, items: {$ref: "#/components/schemas/Customer"}}
                  meta:
                    type: object
                    properties: {total: {type: integer}, next_cursor: {type: [string, "null"]}}
    post:
      operationId: createCustomer
      tags: [customers]
      summary: Add a customer
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/NewCustomer"}}}}
      responses: {"201": {$ref: "#/components/responses/Customer"}}
  /customers/{id}:
    parameters: [{$ref: "#/components/parameters/CustomerId"}]
    get:
      operationId: getCustomer
      tags: [customers]
      summary: Show a customer
      responses: {"200": {$ref: "#/components/responses/Customer"}}
    patch:
      operationId: updateCustomer
      tags: [customers]
      summary: Change a customer
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                name: {type: string}
                email: {type: string}
                plan: {type: string, enum: [free, team, business], default: free}
      responses: {"200": {$ref: "#/components/responses/Customer"}}
    delete:
      operationId: deleteCustomer
      tags: [customers]
      summary: Delete a customer
      responses: {"204": {description: Deleted}}
  /customers/{id}/invoices:
    parameters: [{$ref: "#/components/parameters/CustomerId"}]
    get:
      operationId: listInvoices
      tags: [invoices]
      summary: List a customer's invoices
      parameters:
        - {name: status, in: query, schema: {type: string, enum: [open, paid, all], default: open}}
        - {name: min_amount, in: query, schema: {type: number}}
      responses:
        "200":
          description: The invoices
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Invoice"}}}}
    post:
      operationId: createInvoice
      tags: [invoices]
      summary: Bill a customer
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Invoice"}}}}
      responses: {"201": {$ref: "#/components/responses/Invoice"}}
  /invoices/{invoice_id}:
    get:
      operationId: getInvoice
      tags: [invoices]
      summary: Show an invoice
      responses: {"200": {$ref: "#/components/responses/Invoice"}}
  /invoices/{invoice_id}/send:
    post:
      operationId: send-invoice
      tags: [invoices]
      summary: Email an invoice
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [from]
              properties: {from: {type: string}, reply-to: {type: string}, message: {type: string}}
      responses: {"202": {description: Queued}}
  /coupons:
    post:
      operationId: createCoupon
      summary: Make a coupon
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Coupon"}}}}
      responses: {"201": {description: Made}}
  /coupons/{code}:
    get:
      operationId: getCoupon
      summary: Show a coupon
      responses:
        "200": {description: The coupon, content: {application/json: {schema: {$ref: "#/components/schemas/Coupon"}}}}
  /rates:
    get:
      operationId: getRates
      summary: Show today's exchange rates
      responses:
        "200":
          description: Rates against the dollar
          content: {application/json: {schema: {type: object}, example: {EUR: 0.91, GBP: 0.78}}}
components:
  parameters:
    CustomerId: {name: id, in: path, required: true, schema: {type: integer}, description: The customer's id.}
  responses:
    Customer: {description: A customer, content: {application/json: {schema: {$ref: "#/components/schemas/Customer"}}}}
    Invoice: {description: An invoice, content: {application/json: {schema: {$ref: "#/components/schemas/Invoice"}}}}
  schemas:
    NewCustomer:
      type: object
      required: [name, email]
      properties:
        name: {type: string, minLength: 1}
        email: {type: string, format: email}
        plan: {type: string, enum: [free, team, business], default: free}
        address: {$ref: "#/components/schemas/Address"}
    Address:
      type: object
      properties: {city: {type: string}, post-code: {type: string}}
    Customer:
      allOf:
        - {$ref: "#/components/schemas/NewCustomer"}
        - properties: {id: {type: integer}, created_at: {type: string, format: date-time}}
    Invoice:
      type: object
      required: [id, amount, status]
      properties:
        id: {type: string, readOnly: true}
        amount: {type: number, exclusiveMinimum: 0}
        due: {type: string, format: date}
        memo: {type: string}
        status: {type: string, enum: [open, paid], readOnly: true}
    Coupon:
      type: object
      required: [code, percent]
      properties: {code: {type: string}, percent: {type: integer, minimum: 1, maximum: 100}}
