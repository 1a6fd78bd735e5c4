project = "skspeaker"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]
html_theme = "furo"
html_title = "skspeaker"
html_show_copyright = False
html_static_path = ["_static"]
html_css_files = ["wide.css"]
templates_path = ["_templates"]
exclude_patterns = ["_build", "_templates"]
default_role = "py:obj"
myst_heading_anchors = 2
napoleon_custom_sections = [("Attributes", "params_style")]
strip_signature_backslash = True  # keeps the last underscore of a fitted attribute
autodoc_typehints = "none"
# Show the methods of our own base classes, but not those that every scikit-learn estimator has.
_STOCK = "BaseEstimator, TransformerMixin, OneToOneFeatureMixin, ClassNamePrefixFeaturesOutMixin, Pipeline, "
_STOCK += "FeatureUnion, _BaseComposition, _SetOutputMixin, _MetadataRequester, BaseException, CallbackSupportMixin"
autodoc_default_options = {
    "members": True,
    "inherited-members": _STOCK,
    "exclude-members": "set_score_request, set_fit_request",
}
