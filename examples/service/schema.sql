create table users (name text primary key, salt text not null, password_hash text not null);
create table sessions (token text primary key, name text not null references users);
create table payments (
    id serial primary key,
    payer text not null references users,
    payee text not null,
    cents integer not null
);

-- Each password is the user's name and "-secret". A real service would use a slow hash.
insert into users
select name, salt, encode(sha256(convert_to(salt || name || '-secret', 'UTF8')), 'hex')
from (values ('ann', 'x7'), ('bob', 'q2')) as given (name, salt);
