"""A small payment service with login, in Flask."""

import hashlib
import os
import secrets

from flask import Flask, abort, jsonify, request
from pg8000.native import Connection

app = Flask(__name__)


def query(sql, **values):
    host, port = os.environ["PGHOST"], int(os.environ["PGPORT"])
    place = {"unix_sock": f"{host}/.s.PGSQL.{port}"} if host.startswith("/") else {"host": host, "port": port}
    login = {name: os.environ[f"PG{name.upper()}"] for name in ("user", "password", "database")}
    with Connection(ssl_context=False, **place, **login) as db:
        return db.run(sql, **values)


def current_user():
    rows = query("select name from sessions where token = :token", token=request.cookies.get("session", ""))
    return rows[0][0] if rows else abort(401, "log in first")


@app.errorhandler(401)
@app.errorhandler(403)
def refused(error):
    return {"detail": error.description}, error.code


@app.get("/health")
def health():
    return {"ok": True}


@app.post("/login")
def login():
    given = request.get_json()
    for salt, wanted in query("select salt, password_hash from users where name = :name", name=given["name"]):
        if secrets.compare_digest(hashlib.sha256((salt + given["password"]).encode()).hexdigest(), wanted):
            token = secrets.token_hex(16)
            query("insert into sessions values (:token, :name)", token=token, name=given["name"])
            reply = jsonify(name=given["name"])
            reply.set_cookie("session", token, httponly=True, samesite="Lax")
            if given.get("remember"):
                reply.set_cookie("last_user", given["name"], httponly=True, samesite="Lax")
            return reply
    abort(401, "wrong name or password")


@app.post("/payments")
def pay():
    payer, given = current_user(), request.get_json()
    cents = round(given["amount"] * 100)
    sql = "insert into payments (payer, payee, cents) values (:payer, :payee, :cents) returning id"
    ((id,),) = query(sql, payer=payer, payee=given["to"], cents=cents)
    return {"id": id, "to": given["to"], "amount": given["amount"]}, 201, {"Location": f"/payments/{id}"}


@app.get("/payments/<int:id>")
def payment(id):
    user = current_user()
    for payee, cents in query("select payee, cents from payments where id = :id and payer = :user", id=id, user=user):
        return {"id": id, "to": payee, "amount": cents / 100}
    abort(403, "not your payment")
