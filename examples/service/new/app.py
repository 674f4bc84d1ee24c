"""The payment service, rewritten in FastAPI. It has three faults, which the README names."""

import hashlib
import os
import secrets
from typing import Annotated

from fastapi import Cookie, Depends, FastAPI, HTTPException, Response
from pg8000.native import Connection
from pydantic import BaseModel

app = FastAPI()


class Login(BaseModel):
    name: str
    password: str
    remember: bool = False


class Payment(BaseModel):
    to: str
    amount: float


def query(sql, **values):
    host, port = os.environ["PGHOST"], int(os.environ["PGPORT"])
    place = {"unix_sock": f"{host}/.s.PGSQL.{port}"} if host.startswith("/") else {"host": host, "port": port}
    login = {name: os.environ[f"PG{name.upper()}"] for name in ("user", "password", "database")}
    with Connection(ssl_context=False, **place, **login) as db:
        return db.run(sql, **values)


def current_user(session: Annotated[str, Cookie()] = ""):
    if rows := query("select name from sessions where token = :token", token=session):
        return rows[0][0]
    raise HTTPException(401, "log in first")


User = Annotated[str, Depends(current_user)]


@app.get("/health")
def health():
    return {"ok": True}


@app.post("/login")
def login(given: Login, reply: Response):
    for salt, wanted in query("select salt, password_hash from users where name = :name", name=given.name):
        if secrets.compare_digest(hashlib.sha256((salt + given.password).encode()).hexdigest(), wanted):
            token = secrets.token_hex(16)
            query("insert into sessions values (:token, :name)", token=token, name=given.name)
            reply.set_cookie("session", token, httponly=True)
            if given.remember:
                reply.set_cookie("last_user", given.name)
            return {"name": given.name}
    raise HTTPException(401, "wrong name or password")


@app.post("/payments", status_code=201)
def pay(given: Payment, payer: User, reply: Response):
    cents = int(given.amount * 100)
    sql = "insert into payments (payer, payee, cents) values (:payer, :payee, :cents) returning id"
    ((id,),) = query(sql, payer=payer, payee=given.to, cents=cents)
    reply.headers["Location"] = f"/payments/{id}"
    return {"id": id, "to": given.to, "amount": given.amount}


@app.get("/payments/{id}")
def payment(id: int, user: User):
    for payee, cents in query("select payee, cents from payments where id = :id", id=id, user=user):
        return {"id": id, "to": payee, "amount": cents / 100}
    raise HTTPException(403, "not your payment")
