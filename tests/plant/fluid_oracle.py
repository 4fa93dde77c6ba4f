"""CoolProp, which takes seconds to import: only the worker that runs its tests should pay that."""


def props_si(*arguments):
    from CoolProp.CoolProp import PropsSI

    return PropsSI(*arguments)
