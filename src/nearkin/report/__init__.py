"""Pictures of results, and the report page. Each `plot_` function draws on an Axes and returns it."""

from nearkin.report.charts import plot_confusion, plot_importance, plot_predictions, plot_scores
from nearkin.report.files import save_plot
from nearkin.report.neighbours import plot_neighbours
from nearkin.report.page import save_report
from nearkin.report.regions import plot_regions

__all__ = [
    "plot_confusion",
    "plot_importance",
    "plot_neighbours",
    "plot_predictions",
    "plot_regions",
    "plot_scores",
    "save_plot",
    "save_report",
]
