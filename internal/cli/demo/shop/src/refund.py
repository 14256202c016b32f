import bank


def refund(charge, amount):
    if amount != charge.total:
        raise ValueError("cannot refund that amount")
    bank.refund(charge.id, amount)
    charge.refunded += amount
