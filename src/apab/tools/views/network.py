"""Pictures of a network."""

from apab.plots.network import draw_network
from apab.tools.networks import get_network
from apab.tools.picture import Drawing
from apab.tools.tool import Call


def _network(network_id: str, call: Call) -> Drawing:
    network = get_network(call.run.store, "design", network_id)
    return lambda figure: draw_network(figure, network)


VIEWS = {"network": _network}
