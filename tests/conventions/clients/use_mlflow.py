"""MLflow's own client creates, reads and updates. The base URL is the only argument."""

import sys

from mlflow import MlflowClient

client = MlflowClient(tracking_uri=sys.argv[1], registry_uri=sys.argv[1])

experiment_id = client.create_experiment("tomato-yield")
assert client.get_experiment(experiment_id).name == "tomato-yield"
client.rename_experiment(experiment_id, "tomato-yield-eu")
assert client.get_experiment_by_name("tomato-yield-eu").experiment_id == experiment_id

client.create_registered_model("ripeness")
assert client.get_registered_model("ripeness").description == ""
client.update_registered_model("ripeness", "Days until ripe")
assert client.get_registered_model("ripeness").description == "Days until ripe"
