"""Apps of several shapes, none with a template or a fake world."""

from datetime import date
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from sandbox import App, Day, FreeText, Id, Key, Money, Page, Ref, Row, Table, ToolError, paged, tool


class Stage(StrEnum):
    TODO = "todo"
    IN_PROGRESS = "in_progress"
    DONE = "done"


class Member(Row):
    id: Id
    firstName: str
    lastName: str
    email: str


class Project(Row):
    id: Id
    name: str
    archived: bool = False


class Task(Row):
    id: Id
    projectId: Ref[Project]
    title: str
    stage: Stage = Stage.TODO
    assigneeId: Ref[Member] | None = None
    dueDate: Day | None = None


class Comment(Row):
    id: Id
    taskId: Ref[Task]
    body: FreeText


class Tracker(App):
    """Nested resources, wrapped and paged lists, and names in camel case."""

    members: Table[Member]
    projects: Table[Project]
    tasks: Table[Task]
    comments: Table[Comment]

    def _task(self, project, task):
        if self.tasks.require(task).projectId != project:
            raise ToolError("That task is in another project.")
        return task

    @tool(read_only=True)
    def listMembers(self, page: int = 1) -> Page[Member]:
        """List the members."""
        return paged(self.members, page, 4)

    @tool(read_only=True)
    def listProjects(self) -> dict[str, list[Project]]:
        """List the projects."""
        return {"data": list(self.projects)}

    @tool(read_only=True)
    def listTasks(self, projectId: str) -> dict[str, list[Task]]:
        """List a project's tasks."""
        return {"data": self.tasks.where(projectId=self.projects.require(projectId).id)}

    @tool
    def createProject(self, name: str) -> Project:
        """Create a project."""
        return self.projects.add(name=name)

    @tool
    def archiveProject(self, projectId: str) -> Project:
        """Archive a project."""
        return self.projects.update(self.projects.require(projectId).id, archived=True)

    @tool
    def createTask(self, projectId: str, title: str, dueDate: Day | None = None) -> Task:
        """Create a task."""
        return self.tasks.add(projectId=self.projects.require(projectId).id, title=title, dueDate=dueDate)

    @tool
    def updateTask(self, projectId: str, taskId: str, stage: Stage | None = None, dueDate: Day | None = None) -> Task:
        """Change a task."""
        given = {name: value for name, value in {"stage": stage, "dueDate": dueDate}.items() if value}
        return self.tasks.update(self._task(projectId, taskId), **given)

    @tool
    def assignTask(self, projectId: str, taskId: str, memberId: str) -> Task:
        """Give a task to a member."""
        return self.tasks.update(self._task(projectId, taskId), assigneeId=self.members.require(memberId).id)

    @tool
    def deleteTask(self, projectId: str, taskId: str) -> None:
        """Delete a task."""
        self.tasks.remove(self._task(projectId, taskId))

    @tool
    def addComment(self, projectId: str, taskId: str, body: str) -> Comment:
        """Comment on a task."""
        return self.comments.add(taskId=self._task(projectId, taskId), body=body)


class Product(Row):
    sku: Annotated[Key, Field(pattern=r"^[A-Z]{2}-\d{3}$")]
    name: str
    price: Money
    stock: int = 0
    featured: bool = False


class Supplier(Row):
    id: Id
    name: str
    city: str


class Line(BaseModel):
    sku: str
    quantity: Annotated[int, Field(ge=1)]


class Order(Row):
    id: Id
    supplier_id: str
    sku: str
    quantity: int
    status: Literal["placed", "received", "cancelled"] = "placed"


class Stockroom(App):
    """Keys of the caller's choice, links with no `Ref`, a PUT, and names that mislead or say nothing."""

    products: Table[Product]
    suppliers: Table[Supplier]
    orders: Table[Order]

    @tool(read_only=True)
    def search(self, q: str) -> list[dict[str, str]]:
        """Search the products by name."""
        return [{"sku": each.sku, "name": each.name} for each in self.products if q.lower() in each.name.lower()]

    @tool(read_only=True)
    def show(self, which: str) -> Product:
        """Show a product, given its SKU."""
        return self.products.require(which)

    @tool
    def list_suppliers(self) -> list[Supplier]:
        """List the suppliers."""
        return list(self.suppliers)

    @tool(read_only=True)
    def list_orders(self) -> list[Order]:
        """List the orders."""
        return list(self.orders)

    @tool
    def add_product(self, sku: Annotated[str, Field(pattern=r"^[A-Z]{2}-\d{3}$")], name: str, price: Money) -> Product:
        """Add a product."""
        if sku in self.products:
            raise ToolError("That SKU is taken.")
        return self.products.add(sku=sku, name=name, price=price)

    @tool
    def put_product(self, sku: str, name: str, price: Money, featured: bool = False) -> Product:
        """Replace a product's details. What is left out goes back to its default."""
        return self.products.update(self.products.require(sku).sku, name=name, price=price, featured=featured)

    @tool
    def add_stock(self, sku: str, quantity: int) -> Product:
        """Add to a product's stock."""
        return self.products.update(sku, stock=self.products.require(sku).stock + quantity)

    @tool
    def place_order(self, supplier_id: str, lines: list[Line]) -> list[Order]:
        """Order products from a supplier."""
        supplier = self.suppliers.require(supplier_id).id
        wanted = [(self.products.require(line.sku).sku, line.quantity) for line in lines]
        return [self.orders.add(supplier_id=supplier, sku=sku, quantity=quantity) for sku, quantity in wanted]

    @tool
    def op7(self, target: str) -> Order:
        """Cancel an order that has not arrived."""
        if self.orders.require(target).status != "placed":
            raise ToolError("It is too late to cancel that order.")
        return self.orders.update(target, status="cancelled")

    @tool
    def delete_supplier(self, supplier_id: str) -> str:
        """Not available yet."""
        return "ok"


class Account(Row):
    id: Id
    name: str
    balance: Money
    frozen: bool = False
    opened_on: date | None = None


class Ledger(App):
    """Two rows of one table in one call."""

    accounts: Table[Account]

    @tool(read_only=True)
    def list_accounts(self) -> list[Account]:
        """List the accounts."""
        return list(self.accounts)

    @tool
    def transfer(self, from_account: str, to_account: str, amount: Money) -> Account:
        """Move money between accounts."""
        source, target = self.accounts.require(from_account), self.accounts.require(to_account)
        if source.frozen or source == target or not 0 < amount <= source.balance:
            raise ToolError("That transfer is not possible.")
        self.accounts.update(target.id, balance=target.balance + amount)
        return self.accounts.update(source.id, balance=source.balance - amount)

    @tool
    def deposit(self, account_id: str, amount: Money) -> Account:
        """Pay money in."""
        return self.accounts.update(account_id, balance=self.accounts.require(account_id).balance + amount)

    @tool
    def freeze_account(self, account_id: str) -> Account:
        """Freeze an account."""
        return self.accounts.update(self.accounts.require(account_id).id, frozen=True)
