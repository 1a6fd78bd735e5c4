project = "skspeaker"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
html_title = "skspeaker"
html_show_copyright = False
exclude_patterns = ["_build"]
default_role = "py:obj"
myst_heading_anchors = 2
napoleon_use_ivar = True
autodoc_typehints = "none"
# Show the methods of our own base classes, but not those that every scikit-learn estimator has.
_STOCK = "BaseEstimator, TransformerMixin, OneToOneFeatureMixin, ClassNamePrefixFeaturesOutMixin, Pipeline, "
_STOCK += "FeatureUnion, _BaseComposition, _SetOutputMixin, _MetadataRequester, BaseException, CallbackSupportMixin"
autodoc_default_options = {"inherited-members": _STOCK, "exclude-members": "set_score_request, set_fit_request"}
