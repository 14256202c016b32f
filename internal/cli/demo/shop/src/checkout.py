import bank

TIMEOUT = 10


def pay(order):
    return bank.charge(order.card, order.total, timeout=TIMEOUT)


def confirm(order, mailer):
    mailer.send_now(order.receipt)
