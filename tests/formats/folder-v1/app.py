from rea_env import App

app = App()
app.table("quotas", key=("user", "period"))


@app.get("/api/quota/{period}")
def quota(call, period: str, unit: str):
    return {"user": call.user, "left": call.table("quotas")[call.user, period]["left"]}
