"""The library as a guest of the interpreter: loading, forks, signals, exit and descriptors."""

import importlib.util
import os
import socket
import subprocess
import sys
import textwrap
import urllib.request

from fixtures import ChatServer, TestCase, python

import support


class LoadingTest(TestCase):
    def test_nothing_loads_before_the_first_run(self):
        source = """
            import sys, praxo
            print(sorted({"asyncio", "inspect"} & sys.modules.keys()))

            @praxo.tool
            def add(a: int, b: int) -> int: ...

            agent = praxo.Agent("openai:m", tools=[add])
            session = praxo.Session("s")
            try:
                agent.run("x", session)
            except praxo.Error as error:
                print(error.code, "no-such-library" in error.message)
        """
        self.assertEqual(python(source, env={"PRAXO_LIBRARY": "/no-such-library"}), "[]\nFEATURE_UNAVAILABLE True\n")

    def test_a_child_may_be_forked_before_loading_and_is_told_after(self):
        source = """
            import asyncio, os, sys, warnings, praxo
            warnings.simplefilter("ignore", DeprecationWarning)
            agent = praxo.Agent(lambda request: "hi")

            def in_child(*attempts):
                if os.fork() == 0:
                    for attempt in attempts:
                        try:
                            print(attempt().output)
                        except praxo.Error as error:
                            print("forked" in error.message)
                    sys.exit()
                assert os.wait()[1] == 0

            in_child(lambda: agent.run("x"))
            result = agent.run("x")
            in_child(
                lambda: agent.run("x"),
                lambda: asyncio.run(agent.arun("x")),
                lambda: praxo.Agent(print).run("x"),
                lambda: result.session,
            )
            print(agent.run("x").output)
        """
        self.assertEqual(python(source).split(), ["hi", "True", "True", "True", "True", "hi"])

    def test_gunicorn_with_preload(self):
        if importlib.util.find_spec("gunicorn") is None:
            support.skip("needs gunicorn")
        folder = support.folder(self)
        source = """
            import praxo
            agent = praxo.Agent({"provider": "script", "responses": [{"content": "hi"}]}, store="sqlite:runs.db")

            def app(environ, start_response):
                start_response("200 OK", [])
                return [agent.run("x").output.encode()]
        """
        (folder / "web.py").write_text(textwrap.dedent(source))
        with socket.create_server(("127.0.0.1", 0)) as listener:
            descriptor, url = listener.fileno(), f"http://127.0.0.1:{listener.getsockname()[1]}/"
            command = [sys.executable, "-m", "gunicorn", "--preload", "-w2", f"--bind=fd://{descriptor}", "web:app"]
            environment = {**os.environ, "HOME": str(folder), "XDG_RUNTIME_DIR": str(folder)}
            with subprocess.Popen(
                command, cwd=folder, env=environment, pass_fds=[descriptor], stderr=subprocess.PIPE, text=True
            ) as server:
                try:
                    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                    for _ in range(10):
                        with opener.open(url, timeout=60) as response:
                            self.assertEqual(response.read(), b"hi")
                finally:
                    server.terminate()
                self.assertNotIn("Traceback", server.communicate(timeout=60)[1])


class InterruptTest(TestCase):
    def test_ctrl_c_cancels_the_run_wherever_it_is(self):
        server = ChatServer(self, hang=True)
        source = """
            import asyncio, os, signal, sys, threading, time, praxo

            def plain(): time.sleep(600)
            async def awaitable(): await asyncio.sleep(600)
            def quick(): pass

            remote = {"provider": "openai", "name": "m", "baseUrl": sys.argv[1], "stream": True}
            calling = [lambda request, name=name: {"toolCalls": [{"name": name}]} for name in ("plain", "awaitable")]
            spinning = [lambda request: {"toolCalls": [{"name": "quick"}]}] * 10
            signal.signal(signal.SIGINT, signal.default_int_handler)

            for model in (remote, *calling, *spinning):
                ended = threading.Event()
                timer = threading.Timer(0.3 if model is remote else 0.03, os.kill, (os.getpid(), signal.SIGINT))
                sink = lambda event: timer.start() if event.type == "run.started" else ended.set()
                sink = praxo.Sink(sink, ["run.started", "run.failed"])
                try:
                    praxo.Agent(model, [plain, awaitable, quick], sink=sink, max_steps=10**7).run("x")
                except KeyboardInterrupt:
                    print(ended.wait(20))
        """
        self.assertEqual(python(source, server.url).split(), ["True"] * 13)
        self.assertTrue(server.dropped.wait(20))

    def test_an_exit_in_a_tool_reaches_the_caller(self):
        source = """
            import asyncio, sys, praxo

            def plain(): sys.exit(3)
            async def awaitable(): sys.exit(3)

            for name in ("plain", "awaitable"):
                events = []
                agent = praxo.Agent(lambda request: {"toolCalls": [{"name": name}]}, [plain, awaitable], sink=events)
                for run in (lambda: agent.run("x"), lambda: asyncio.run(agent.arun("x"))):
                    try:
                        run()
                    except SystemExit as exit:
                        print(exit.code)
        """
        self.assertEqual(python(source).split(), ["3"] * 4)


class ExitTest(TestCase):
    def test_the_interpreter_exits_cleanly_with_runs_in_flight(self):
        source = """
            import asyncio, sys, threading, time, praxo

            remote = praxo.Agent({"provider": "openai", "name": "m", "baseUrl": sys.argv[1], "stream": True})
            local = praxo.Agent(lambda request: "hi")

            def spin():
                while True:
                    local.run("x").session

            async def main():
                global tasks, unread
                tasks = [asyncio.create_task(remote.arun("x")) for _ in range(3)]
                unread = remote.astream("x", kinds=["messages"])
                await anext(unread)

            threading.Thread(target=remote.run, args=("x",), daemon=True).start()
            threading.Thread(target=spin, daemon=True).start()
            asyncio.run(main())
            stream = remote.stream("x").text()
            print(next(stream))
        """
        self.assertEqual(python(source, ChatServer(self, hang=True).url), "Hello\n")

    def test_an_exit_hook_can_open_a_store(self):
        source = """
            import asyncio, atexit, praxo

            async def model(request):
                return "late"

            script = {"provider": "script", "responses": [{"content": "late"}]}
            atexit.register(lambda: print(praxo.Agent(script, store="sqlite:runs.db").run("x").output))
            atexit.register(lambda: print(asyncio.run(praxo.Agent(model, store="sqlite:runs.db").arun("x")).output))
        """
        self.assertEqual(python(source, cwd=support.folder(self)).split(), ["late"] * 2)

    def test_a_stream_left_as_the_loop_ends_does_not_leave_its_session_busy(self):
        source = """
            import asyncio, sys, praxo

            async def model(request):
                yield "word"
                await asyncio.sleep(600)

            async def main():
                async for text in praxo.Agent(model, store="sqlite:runs.db").astream("x", "s").text():
                    print(text)
                    break

            asyncio.run(main())
        """
        folder = support.folder(self)
        self.assertEqual([python(source, cwd=folder) for _ in range(2)], ["word\n"] * 2)


class ScaleTest(TestCase):
    def test_no_way_of_ending_leaves_a_handle(self):
        source = """
            import asyncio, contextlib, ctypes, gc, praxo

            async def model(request):
                yield "word"
                yield {"toolCalls": [{"name": request.messages[0].content}]} if request.step == 1 else "end"

            async def fine(): await asyncio.sleep(0)
            async def hang(): await asyncio.sleep(600)
            def broken(): raise KeyError

            async def main():
                agent = praxo.Agent(model, [fine, hang, broken])
                for name in ("fine", "broken", "missing"):
                    with contextlib.suppress(praxo.Error):
                        agent.run(name, "id").session.id
                    with contextlib.suppress(praxo.Error):
                        await agent.arun(name)
                    next(agent.stream(name))
                    await anext(agent.astream(name))
                with contextlib.suppress(asyncio.TimeoutError):
                    await asyncio.wait_for(agent.arun("hang"), 0.01)
                with contextlib.suppress(praxo.Error):
                    agent.run("fine", no_such_option=1)
                with contextlib.suppress(praxo.Error):
                    praxo.Agent(model, [fine, fine]).check()

            asyncio.run(main())
            count = ctypes.CDLL(praxo._ffi.library_path()).praxo_handle_count
            from fixtures import eventually
            eventually(lambda: gc.collect() >= 0 and count() == 0)
        """
        self.assertEqual(python(source, cwd=os.path.dirname(__file__)), "")

    def test_ten_thousand_runs_and_many_loops_need_few_descriptors_and_no_threads(self):
        source = """
            import asyncio, resource, threading, praxo
            resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))

            async def main(count):
                waiting, everyone = [], asyncio.Event()

                async def model(request):
                    waiting.append(None)
                    if len(waiting) == count:
                        everyone.set()
                    await everyone.wait()
                    return request.new_messages[0].content

                agent = praxo.Agent(model)
                results = await asyncio.gather(*(agent.arun(str(n)) for n in range(count)))
                assert [result.output for result in results] == [str(n) for n in range(count)]

            asyncio.run(main(10_000))
            for _ in range(400):
                asyncio.run(main(2))
            print(threading.active_count())
        """
        self.assertEqual(python(source), "1\n")
